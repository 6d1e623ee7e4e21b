import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import type { Config } from '@oclif/core';
import { builtInPlugins, messageOf, PdmrError, type AnyPlugin } from '../../index.js';
import { installedPlugins, loadPlugins, readManifest, sameName } from './load.js';

export interface PluginPackage {
  name: string;
  version: string;
  plugins: AnyPlugin[];
}

/**
 * Installs from an npm name, a tarball, a git URL or a folder.
 * oclif's manager takes a folder for a GitHub repository, confuses two git URLs and hides npm's errors.
 * So every source first becomes a tarball with a name of its own, and is tried out in a scratch folder.
 */
export async function installPackage(config: Config, source: string): Promise<PluginPackage> {
  const local = existsSync(source);
  if (local && !/\.(tgz|tar|tar\.gz)$/.test(source)) readManifest(source);
  if (!local && /^[./]/.test(source))
    throw new PdmrError('BAD_INPUT', `${source} does not exist. Check the path.`);
  if (!local && source.split('@')[0] === config.name) throw notAPlugin(source);
  // A plugin gets the engine from this process, so npm must never fetch it as a peer.
  process.env.npm_config_legacy_peer_deps = 'true';

  const scratch = await mkdtemp(join(tmpdir(), 'pdmr-plugin-'));
  try {
    await writeFile(join(scratch, 'package.json'), '{}');
    const report = await npm(source, scratch, [
      'pack',
      '--json',
      '--no-foreground-scripts',
      '--',
      local ? resolve(source) : source,
    ]);
    const [{ name, filename, shasum }] = JSON.parse(report) as Record<string, string>[];
    await npm(source, scratch, ['install', '--omit=dev', '--no-audit', `./${filename}`]);
    const found = await inspect(config, join(scratch, 'node_modules', name));

    await makeWayFor(config, name);
    const tarball = join(tarballFolder(config), `${shasum}.tgz`);
    await cp(join(scratch, filename), tarball);
    await runManager(config, 'install', [pathToFileURL(tarball).href, '--silent']);
    await dropUnusedTarballs(config);
    return found;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

export async function linkPackage(config: Config, folder: string): Promise<PluginPackage> {
  const found = await inspect(config, resolve(folder));
  await makeWayFor(config, found.name);
  await runManager(config, 'link', [resolve(folder), '--no-install']);
  return found;
}

export async function uninstallPackage(config: Config, name: string): Promise<void> {
  const names = await packageNames(config);
  if (!names.includes(name)) {
    const known = names.join(', ') || 'none';
    throw new PdmrError('UNKNOWN_PLUGIN', `The package ${name} is not installed. Installed ones: ${known}.`);
  }
  process.env.npm_config_legacy_peer_deps = 'true';
  await runManager(config, 'uninstall', [name]);
  await dropUnusedTarballs(config);
}

/** Of two entries with one name, the manager would keep the older. */
async function makeWayFor(config: Config, name: string): Promise<void> {
  if ((await packageNames(config)).includes(name)) await uninstallPackage(config, name);
}

/** Refuses a package whose presence would break other commands. */
async function inspect(config: Config, folder: string): Promise<PluginPackage> {
  const { name, version, oclif } = readManifest(folder);
  if (!oclif || name === config.name) throw notAPlugin(name);
  const plugins = await loadPlugins(folder);
  const others = [
    ...builtInPlugins(),
    ...(await installedPlugins(config)).filter((other) => other.package !== name),
  ];
  const twin = plugins.find((plugin) =>
    [...others, ...plugins].some((other) => other !== plugin && sameName(plugin, other)),
  );
  if (twin) {
    const message = `There is already a ${twin.kind} plugin named "${twin.name}". Rename the one in ${name}.`;
    throw new PdmrError('PLUGIN_INCOMPATIBLE', message);
  }
  return { name, version, plugins };
}

function notAPlugin(name: string): PdmrError {
  return new PdmrError(
    'BAD_INPUT',
    `${name} is not a plugin package. One has "oclif": {} in its package.json.`,
  );
}

async function npm(source: string, cwd: string, args: string[]): Promise<string> {
  const manager = createRequire(import.meta.url).resolve('@oclif/plugin-plugins');
  const cli = join(dirname(createRequire(manager).resolve('npm/package.json')), 'bin', 'npm-cli.js');
  try {
    const options = { cwd, maxBuffer: 1 << 26 };
    return (await promisify(execFile)(process.execPath, [cli, '--loglevel=error', ...args], options)).stdout;
  } catch (cause) {
    const lines = (cause as { stderr?: string }).stderr?.split('\n') ?? [];
    const said = lines.map((line) => line.replace(/^npm error ?/, '').trim()).filter(Boolean);
    const reason = said.slice(0, 4).join('; ') || messageOf(cause);
    throw new PdmrError('BAD_INPUT', `npm could not install ${source} (${reason}). Check the source.`, {
      cause,
    });
  }
}

async function runManager(
  config: Config,
  action: 'install' | 'link' | 'uninstall',
  argv: string[],
): Promise<void> {
  const { commands } = await import('@oclif/plugin-plugins');
  try {
    await new commands[`plugins:${action}`](argv, config).run();
  } catch (cause) {
    const message = `Could not ${action} the plugin: ${messageOf(cause)}. Check that ${config.dataDir} is writable.`;
    throw new PdmrError('WRITE_FAILED', message, { cause });
  }
}

function tarballFolder(config: Config): string {
  return join(config.dataDir, 'tarballs');
}

/** The manager's own record, which also lists linked packages whose folders are gone. */
async function managerRecord(config: Config): Promise<string> {
  const path = join(config.dataDir, 'package.json');
  return existsSync(path) ? readFile(path, 'utf8') : '{}';
}

async function packageNames(config: Config): Promise<string[]> {
  const { oclif } = JSON.parse(await managerRecord(config)) as { oclif?: { plugins: { name: string }[] } };
  return oclif?.plugins.map(({ name }) => name) ?? [];
}

async function dropUnusedTarballs(config: Config): Promise<void> {
  const folder = tarballFolder(config);
  const { dependencies } = JSON.parse(await managerRecord(config)) as {
    dependencies?: Record<string, string>;
  };
  const used = Object.values(dependencies ?? {});
  for (const file of existsSync(folder) ? await readdir(folder) : []) {
    if (!used.some((spec) => spec.endsWith(file))) await rm(join(folder, file));
  }
}
