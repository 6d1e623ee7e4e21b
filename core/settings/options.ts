import type { Json } from '../contracts/documents.js';
import type { AnyPlugin, OptionSpec } from '../contracts/plugin.js';
import { PdmrError } from '../errors.js';

/** What a value must be like. `default` only shows its type. */
export type ValueRule = Omit<OptionSpec, 'description'>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Whether the value would come back unchanged from JSON. */
export function isJson(value: unknown, ancestors = new Set<unknown>()): value is Json {
  if (typeof value === 'number') return Number.isFinite(value);
  if (typeof value !== 'object') return typeof value === 'string' || typeof value === 'boolean';
  if (value === null) return true;
  const isPlain = Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
  if (!isPlain || ancestors.has(value)) return false;
  ancestors.add(value);
  const valid = Object.values(value).every((item) => isJson(item, ancestors));
  ancestors.delete(value);
  return valid;
}

export function badConfig(message: string): PdmrError {
  return new PdmrError('BAD_CONFIG', message);
}

function typeName(value: unknown): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'boolean') return 'true or false';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}

/** What is wrong with a value. It never quotes the value, which may be a secret given by mistake. */
export function valueProblem(rule: ValueRule, value: unknown): string | undefined {
  if (value === null && rule.default === null) return undefined;
  const type = typeName(rule.default ?? '');
  if (!isJson(value) || typeName(value) !== type) return `must be ${type}`;
  if (rule.choices && !rule.choices.includes(value)) return `must be one of ${rule.choices.join(', ')}`;
  if (typeof value === 'number') {
    if (rule.integer && !Number.isSafeInteger(value)) return 'must be a whole number';
    if (rule.min !== undefined && value < rule.min) return `must be at least ${rule.min}`;
    if (rule.max !== undefined && value > rule.max) return `must be at most ${rule.max}`;
  }
  return rule.problem?.(value);
}

/** The entries of `input` that have a value. `where` names it in errors. */
export function givenEntries(input: unknown, known: string[], where: string): [string, unknown][] {
  if (!isRecord(input)) throw badConfig(`Give ${where} as an object.`);
  const entries = Object.entries(input).filter(([, value]) => value !== undefined);
  const unknown = entries.find(([key]) => !known.includes(key));
  if (unknown) {
    const remedy = known.length > 0 ? `Known keys: ${known.join(', ')}.` : 'There are none, so remove it.';
    throw badConfig(`Unknown key ${JSON.stringify(unknown[0])} in ${where}. ${remedy}`);
  }
  return entries;
}

export function optionSpecs(plugin: AnyPlugin): Record<string, OptionSpec> {
  return (plugin.options ?? {}) as Record<string, OptionSpec>;
}

/** Every option of the plugin: the given ones, checked, and defaults for the rest. */
export function completeOptions(plugin: AnyPlugin, given: unknown): Record<string, Json> {
  const specs = optionSpecs(plugin);
  const owner = `${plugin.kind} plugin "${plugin.name}"`;
  const options = Object.fromEntries(Object.entries(specs).map(([name, spec]) => [name, spec.default]));
  for (const [name, value] of givenEntries(given, Object.keys(specs), `the options of ${owner}`)) {
    const problem = valueProblem(specs[name], value);
    if (problem) throw badConfig(`Option "${name}" of ${owner} ${problem}.`);
    options[name] = value as Json;
  }
  return structuredClone(options);
}
