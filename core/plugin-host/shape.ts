import { type AnyPlugin, PLUGIN_API_VERSION, PLUGIN_KINDS, type PluginKind } from '../contracts/plugin.js';
import { PdmrError } from '../errors.js';
import { isJson, isRecord, valueProblem, type ValueRule } from '../settings/options.js';

export const PLUGIN_NAME = /^[\w@][\w@./-]*$/;

function shapeProblem(plugin: Record<string, unknown>): string | undefined {
  if (plugin.apiVersion !== PLUGIN_API_VERSION) {
    return `it targets plugin API ${String(plugin.apiVersion)}, and this engine has API ${PLUGIN_API_VERSION}`;
  }
  if (typeof plugin.name !== 'string' || !PLUGIN_NAME.test(plugin.name)) {
    return '"name" must be made of letters, digits and @ . / _ -';
  }
  if (!PLUGIN_KINDS.includes(plugin.kind as PluginKind))
    return `"kind" must be one of ${PLUGIN_KINDS.join(', ')}`;
  for (const key of ['version', 'description']) {
    if (typeof plugin[key] !== 'string') return `"${key}" must be a string`;
  }
  if (!Number.isSafeInteger(plugin.outputVersion)) return '"outputVersion" must be a whole number';
  if (typeof plugin.apply !== 'function') return '"apply" must be a function';
  const { options = {}, passagesAtOnce = 1 } = plugin;
  if (!Number.isSafeInteger(passagesAtOnce) || (passagesAtOnce as number) < 1)
    return '"passagesAtOnce" must be a whole number from 1';
  if (!isRecord(options)) return '"options" must be an object';
  for (const [name, spec] of Object.entries(options)) {
    if (!isRecord(spec) || typeof spec.description !== 'string' || !isJson(spec.default)) {
      return `option "${name}" needs a description and a JSON default`;
    }
    const problem = valueProblem(spec as unknown as ValueRule, spec.default);
    if (problem) return `the default of option "${name}" ${problem}`;
  }
  return undefined;
}

export function assertPlugin(plugin: unknown): asserts plugin is AnyPlugin {
  if (!isRecord(plugin)) {
    const remedy = typeof plugin === 'function' ? 'Call the factory and pass its result.' : 'Pass a plugin.';
    throw new PdmrError('PLUGIN_INCOMPATIBLE', `A plugin must be an object, not ${typeof plugin}. ${remedy}`);
  }
  const problem = shapeProblem(plugin);
  if (!problem) return;
  const name = JSON.stringify(typeof plugin.name === 'string' ? plugin.name : '(unnamed)');
  throw new PdmrError(
    'PLUGIN_INCOMPATIBLE',
    `Plugin ${name} cannot be used: ${problem}. Update or remove it.`,
  );
}
