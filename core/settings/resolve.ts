import type { PluginKind } from '../contracts/plugin.js';
import type { PluginChoice, Settings, SettingsInput } from '../contracts/settings.js';
import type { PluginHost } from '../plugin-host/host.js';
import { badConfig, completeOptions, givenEntries, isRecord } from './options.js';
import {
  checkConsistency,
  checkSetting,
  NAME,
  SECTION_RULES,
  type Section,
  type SettingRule,
} from './rules.js';

type PluginFinder = Pick<PluginHost, 'find'>;

const STAGES = ['segmentation', 'identifier', 'generator', 'alignment', 'loss', 'decoding'] as const;
const SECTIONS = Object.keys(SECTION_RULES) as Section[];
const KEYS = ['preset', 'backbone', ...STAGES, 'filter', 'guides', ...SECTIONS];

/**
 * Lays `input` over the remembered settings, or over a preset if it names another one or nothing is remembered.
 * Remembered plugins that `input` leaves alone are not looked up, so they need not be installed.
 */
export function resolveSettings(
  input: SettingsInput | undefined,
  remembered: Settings | undefined,
  presets: Record<string, Settings>,
  host: PluginFinder,
): Settings {
  if (input === undefined && remembered) return remembered;
  const given = new Map(givenEntries(input ?? {}, KEYS, 'the settings'));
  for (const key of ['preset', 'backbone']) if (given.has(key)) checkSetting(key, NAME, given.get(key));

  const preset = input?.preset ?? remembered?.preset ?? 'default';
  const fromPreset = preset !== remembered?.preset;
  const settings = structuredClone(fromPreset ? findPreset(presets, preset) : remembered);
  settings.preset = preset;
  settings.backbone = input?.backbone ?? settings.backbone;

  const touches = (key: string): boolean => fromPreset || given.has(key);
  const changeOf = (key: string, otherwise: unknown): unknown =>
    given.has(key) ? given.get(key) : otherwise;
  for (const kind of STAGES.filter(touches)) {
    settings[kind] = choose(kind, changeOf(kind, {}), [settings[kind]], host);
  }
  if (touches('filter')) {
    const change = changeOf('filter', settings.filter);
    const chosen = settings.filter ? [settings.filter] : [];
    settings.filter = change === null ? null : choose('filter', change, chosen, host);
  }
  if (touches('guides')) {
    const changes = changeOf('guides', settings.guides);
    if (!Array.isArray(changes)) throw badConfig('Setting "guides" must be a list of plugins.');
    settings.guides = changes.map((change) => choose('guide', change, settings.guides, host));
  }
  for (const section of SECTIONS)
    Object.assign(settings[section], sectionChanges(section, changeOf(section, {})));
  checkConsistency(settings);
  return settings;
}

function findPreset(presets: Record<string, Settings>, name: string): Settings {
  if (Object.hasOwn(presets, name)) return presets[name];
  throw badConfig(
    `Unknown preset ${JSON.stringify(name)}. Known presets: ${Object.keys(presets).join(', ')}.`,
  );
}

function sectionChanges(section: Section, input: unknown): Record<string, unknown> {
  const rules: Record<string, SettingRule> = SECTION_RULES[section];
  const entries = givenEntries(input, Object.keys(rules), `setting "${section}"`);
  for (const [key, value] of entries) checkSetting(`${section}.${key}`, rules[key], value);
  return Object.fromEntries(entries);
}

/** `chosen` holds the plugins of this kind that are active so far. */
function choose(kind: PluginKind, input: unknown, chosen: PluginChoice[], host: PluginFinder): PluginChoice {
  const change = typeof input === 'string' ? { name: input } : input;
  if (!isRecord(change)) throw badConfig(`Give the ${kind} as a plugin's name or as {name, options}.`);
  givenEntries(change, ['name', 'options'], `the choice of ${kind}`);
  const name = change.name ?? (chosen.length === 1 ? chosen[0].name : undefined);
  if (typeof name !== 'string') throw badConfig(`The choice of ${kind} needs a plugin's name. Add "name".`);
  const { options = {} } = change;
  if (!isRecord(options)) throw badConfig(`Give the options of the ${kind} as an object.`);

  const kept = chosen.find((choice) => choice.name === name)?.options;
  const changed = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  return { name, options: completeOptions(host.find(kind, name), { ...kept, ...changed }) };
}
