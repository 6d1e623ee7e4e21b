import { openEngine, PdmrError, PRESETS } from '../../index.js';
import type {
  EngineOptions,
  Json,
  PluginChoice,
  PluginChoiceInput,
  Settings,
  SettingsInput,
} from '../../index.js';
import type { SettingsFlags } from './flags.js';
import { splitAssignment } from './parse.js';

export const STAGES = [
  'segmentation',
  'identifier',
  'generator',
  'filter',
  'alignment',
  'loss',
  'decoding',
] as const;
const SECTIONS = ['model', 'training', 'search'] as const;

/** Lays the flags over a config file's settings. The engine validates the outcome. */
export async function settingsFrom(
  flags: SettingsFlags,
  file: SettingsInput,
  engine: EngineOptions,
): Promise<SettingsInput | undefined> {
  const input = { ...file };
  if (flags.preset !== undefined) input.preset = flags.preset;
  if (flags.backbone !== undefined) input.backbone = flags.backbone;
  for (const stage of STAGES) {
    const name = flags[stage === 'filter' ? 'query-filter' : stage];
    if (stage === 'filter' && name === 'none') input.filter = null;
    else if (name !== undefined) input[stage] = chosen(name, [input[stage]]);
  }
  if (flags.guides !== undefined) {
    const names = flags.guides === 'none' ? [] : flags.guides.split(',');
    input.guides = names.map((name) => chosen(name.trim(), [file.guides].flat()));
  }

  const llm = { baseUrl: flags['llm-url'], model: flags['llm-model'] };
  const setsLlm = llm.baseUrl !== undefined || llm.model !== undefined;
  if (setsLlm || flags.set) {
    const base = await baseSettings(input.preset, engine);
    if (setsLlm) setLlmOptions(input, base, llm);
    for (const assignment of flags.set ?? []) assign(input, base, assignment);
  }
  return Object.keys(input).length > 0 ? input : undefined;
}

/** The settings that the engine will lay the input over; nothing for an unknown preset, which it refuses. */
async function baseSettings(
  preset: string | undefined,
  options: EngineOptions,
): Promise<Settings | undefined> {
  const engine = await openEngine(options);
  try {
    const { settings } = await engine.status();
    if (preset === undefined || preset === settings.preset) return settings;
  } catch (error) {
    if (!(error instanceof PdmrError && error.code === 'NO_INDEX')) throw error;
  } finally {
    await engine.close();
  }
  return new Map(Object.entries(PRESETS)).get(preset ?? 'default');
}

function setLlmOptions(
  input: SettingsInput,
  base: Settings | undefined,
  options: Record<string, string | undefined>,
): void {
  const stages = STAGES.filter((stage) => (nameOf(input[stage]) ?? base?.[stage]?.name) === 'llm');
  if (base && stages.length === 0) {
    throw new PdmrError('BAD_USAGE', 'No stage uses an LLM. Add --segmentation llm or --generator llm.');
  }
  for (const [option, value] of Object.entries(options)) {
    if (value !== undefined)
      for (const stage of stages) input[stage] = withOption(input[stage], option, value);
  }
}

function assign(input: SettingsInput, base: Settings | undefined, assignment: string): void {
  const [key, text] = splitAssignment('--set', assignment);
  const [group, ...rest] = key.split('.');
  const option = rest.pop();
  const value = jsonOrText(text);
  const stage = STAGES.find((name) => name === group);
  const section = SECTIONS.find((name) => name === group);

  if (option && rest.length === 0 && stage) input[stage] = withOption(input[stage], option, value);
  else if (option && rest.length === 0 && section) input[section] = { ...input[section], [option]: value };
  else if (option && rest.length > 0 && group === 'guides') {
    const name = rest.join('.');
    const guides = [input.guides ?? base?.guides ?? []].flat();
    if (base && !guides.some((guide) => nameOf(guide) === name)) {
      throw new PdmrError('BAD_USAGE', `The guide ${name} is not in use. Add it with --guides.`);
    }
    input.guides = guides.map((guide) => (nameOf(guide) === name ? withOption(guide, option, value) : guide));
  } else {
    const forms = [...STAGES, ...SECTIONS, 'guides.NAME'].join(', ');
    throw new PdmrError(
      'BAD_USAGE',
      `Cannot --set ${key}. Write GROUP.OPTION=VALUE, where GROUP is one of ${forms}.`,
    );
  }
}

function jsonOrText(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return text;
  }
}

type MaybeChoice = PluginChoiceInput | null | undefined;

function nameOf(choice: MaybeChoice): string | undefined {
  return typeof choice === 'string' ? choice : choice?.name;
}

/** A flag that names the plugin in use keeps its options, be they the config file's or the index's. */
function chosen(name: string, inFile: MaybeChoice[]): PluginChoiceInput {
  const same = inFile.find((choice) => choice && (nameOf(choice) ?? name) === name);
  return typeof same === 'string' ? same : { options: {}, ...same, name };
}

function withOption(choice: MaybeChoice, option: string, value: Json): Partial<PluginChoice> {
  const { name, options } = typeof choice === 'string' ? { name: choice, options: {} } : (choice ?? {});
  return { name, options: { ...options, [option]: value } };
}
