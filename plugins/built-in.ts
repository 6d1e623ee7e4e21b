import type { Plugin } from '../core/contracts/plugin.js';

type Definition<Options> = Omit<Plugin<Options>, 'version' | 'apiVersion'>;

/** Adds the fields that all built-in plugins share. */
export function builtIn<Options = Record<string, never>>(definition: Definition<Options>): Plugin<Options> {
  return { version: '1.0.0', apiVersion: 1, ...definition };
}
