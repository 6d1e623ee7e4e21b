import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { messageOf, PdmrError, type AnyPlugin, type SettingsInput } from '../../index.js';
import { loadPlugins } from '../plugin-packages/load.js';

export interface ConfigFile {
  /** The engine validates them. */
  settings: SettingsInput;
  plugins: AnyPlugin[];
}

export async function readConfigFile(path: string): Promise<ConfigFile> {
  const fail = (problem: string): PdmrError =>
    new PdmrError(
      'BAD_CONFIG',
      `Cannot use the config file ${path}: ${problem}. Correct it, or leave --config out.`,
    );

  const { parse } = await import('yaml'); // JSON is YAML too.
  let content: unknown;
  try {
    content = parse(await readFile(path, 'utf8'), { logLevel: 'error' }) ?? {};
  } catch (error) {
    throw fail(messageOf(error).split('\n')[0].replace(/:$/, ''));
  }
  if (typeof content !== 'object' || Array.isArray(content))
    throw fail('it must map setting names to values');

  const { plugins = [], ...settings } = content as SettingsInput & { plugins?: unknown };
  if (!Array.isArray(plugins) || plugins.some((module) => typeof module !== 'string')) {
    throw fail('plugins must be a list of paths');
  }
  const loaded = await Promise.all(
    plugins.map((module: string) => loadPlugins(resolve(dirname(path), module))),
  );
  return { settings, plugins: loaded.flat() };
}
