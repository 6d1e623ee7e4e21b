import { existsSync, readdirSync } from 'node:fs';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { Config } from '@oclif/core';
import { builtInPlugins, PdmrError, type PluginKind } from '../../index.js';

const PLACEHOLDER = 'my-plugin';

/** Writes a plugin package that is named after its folder, and returns that name. */
export async function scaffoldPlugin(config: Config, folder: string, kind: PluginKind): Promise<string> {
  const name = basename(resolve(folder));
  if (!/^[a-z0-9][a-z0-9._-]{0,99}$/.test(name) || name === config.name) {
    throw new PdmrError(
      'BAD_USAGE',
      `"${name}" cannot name a plugin. Use lower-case letters, digits and hyphens.`,
    );
  }
  if (builtInPlugins().some((plugin) => plugin.kind === kind && plugin.name === name)) {
    throw new PdmrError('BAD_USAGE', `A built-in ${kind} plugin is named "${name}". Choose another name.`);
  }
  if (existsSync(folder) && !isEmptyFolder(folder)) {
    throw new PdmrError('BAD_USAGE', `${folder} already exists. Choose another name, or remove it.`);
  }

  const template = async (file: string): Promise<string> =>
    (await readFile(join(config.root, 'bin', 'templates', file), 'utf8')).replaceAll(PLACEHOLDER, name);
  const files = {
    'package.json': json(manifest(name, kind, config)),
    'tsconfig.json': json({
      compilerOptions: {
        target: 'ES2023',
        module: 'nodenext',
        strict: true,
        checkJs: true,
        noEmit: true,
        skipLibCheck: true,
      },
      files: ['index.js'],
    }),
    '.gitignore': 'node_modules/\n',
    'README.md': await template('README.md'),
    'index.js': await template(`${kind}.js`),
    'test/index.test.js': await template('test/index.test.js'),
  };
  for (const [file, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, file)), { recursive: true });
    await writeFile(join(folder, file), text);
  }
  // The link that `npm install` would make, so that the types and the test work at once and offline.
  await mkdir(join(folder, 'node_modules'));
  await symlink(config.root, join(folder, 'node_modules', config.name), 'junction');
  return name;
}

function isEmptyFolder(path: string): boolean {
  try {
    return readdirSync(path).length === 0;
  } catch {
    return false;
  }
}

function manifest(name: string, kind: PluginKind, config: Config): object {
  return {
    name,
    version: '0.1.0',
    description: `A pdmr-engine plugin of the kind "${kind}"`,
    keywords: ['pdmr-engine-plugin'],
    type: 'module',
    exports: './index.js',
    files: ['index.js'],
    scripts: { test: 'node --test', typecheck: 'tsc' },
    oclif: {},
    devDependencies: { [config.name]: `file:${config.root}`, typescript: '^6.0.0' },
  };
}

function json(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
