import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Config, Interfaces } from '@oclif/core';
import { assertPlugin, messageOf, PdmrError, type AnyPlugin } from '../../index.js';
import { say } from '../output/terminal.js';

type Exports = string | { [condition: string]: Exports } | undefined;

export interface Manifest {
  name: string;
  version: string;
  main?: string;
  exports?: Exports;
  oclif?: object;
}

export function readManifest(folder: string): Manifest {
  try {
    return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Manifest;
  } catch (cause) {
    const message = `${folder} has no readable package.json. Give a plugin's folder, as \`plugins create\` writes one.`;
    throw new PdmrError('BAD_INPUT', message, { cause });
  }
}

/** The plugins that a module, or the package in a folder, has as its default export. */
export async function loadPlugins(path: string): Promise<AnyPlugin[]> {
  if (!existsSync(path)) throw new PdmrError('BAD_INPUT', `There is no plugin at ${path}. Check the path.`);
  const manifest = statSync(path).isDirectory() ? readManifest(path) : undefined;
  const entry = manifest ? join(path, entryOf(manifest.exports) ?? manifest.main ?? 'index.js') : path;
  const source = manifest?.name ?? path;

  let exported: unknown;
  try {
    exported = ((await import(pathToFileURL(entry).href)) as { default?: unknown }).default;
  } catch (cause) {
    const reason = messageOf(cause).split('\n')[0];
    throw new PdmrError('PLUGIN_FAILED', `The plugin ${source} does not load: ${reason}.`, { cause });
  }
  const plugins = [exported ?? []].flat() as AnyPlugin[];
  if (plugins.length === 0) {
    throw new PdmrError(
      'PLUGIN_INCOMPATIBLE',
      `${source} must export a plugin, or a list of them, as its default.`,
    );
  }
  for (const plugin of plugins) {
    assertPlugin(plugin);
    // An index records this, to say what to install where the plugin is missing.
    if (manifest && !plugin.package) Reflect.set(plugin, 'package', manifest.name);
  }
  return plugins;
}

function entryOf(exports: Exports): string | undefined {
  return typeof exports === 'object' ? entryOf(exports['.'] ?? exports.import ?? exports.default) : exports;
}

/** The packages that the user installed or linked. */
export function pluginPackages(config: Config): Interfaces.Plugin[] {
  return config.getPluginsList().filter(({ type }) => type === 'user' || type === 'link');
}

export function sameName(a: AnyPlugin, b: AnyPlugin): boolean {
  return a.kind === b.kind && a.name === b.name;
}

/** The installed plugins and `local` ones, which win. A broken package must not stop commands that do without it. */
export async function installedPlugins(config: Config, local: AnyPlugin[] = []): Promise<AnyPlugin[]> {
  const plugins = [...local];
  for (const { name, root } of pluginPackages(config)) {
    try {
      const loaded = await loadPlugins(root);
      plugins.push(...loaded.filter((plugin) => !local.some((other) => sameName(plugin, other))));
    } catch (error) {
      say(`Warning: ${messageOf(error)} Update it, or run: pdmr-engine plugins uninstall ${name}`);
    }
  }
  return plugins;
}
