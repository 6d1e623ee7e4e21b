import { realpath } from 'node:fs/promises';
import { isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { findDataSet, listFolder, type DataSet } from './benchmarks/data-sets.js';
import { createExcluder, isIgnored, rulesAbove, withRulesOf, type IgnoreRules } from './ignore-rules.js';
import { UnusableFile, unreadable } from './problems.js';
import { statOf } from './text.js';

/** `file` is the posix path inside the source. */
export type WalkEntry = { file: string; path: string } & (
  | { kind: 'file' }
  | { kind: 'dataSet'; corpus: NonNullable<DataSet['corpus']> }
  | { kind: 'skipped'; reason: string }
);

interface WalkOptions {
  name: string;
  exclude: string[];
  indexFolder?: string;
}

function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

async function realPathOf(path: string): Promise<string> {
  return realpath(path).catch((error: unknown) => {
    throw unreadable(path, error);
  });
}

/** Lists a folder's files in sorted order. It throws only if the folder itself cannot be read. */
export async function* walk(root: string, options: WalkOptions): AsyncGenerator<WalkEntry> {
  const realRoot = await realPathOf(root);
  const { indexFolder } = options;
  const realIndex = indexFolder && (await realpath(indexFolder).catch(() => resolve(indexFolder)));
  const isExcluded = createExcluder(options.exclude);
  const visited = new Set<string>();

  /** Whether a link leads above the source, or to something that the walk reaches by its own name. */
  function isDetour(target: string, isFolder: boolean, rules: IgnoreRules): boolean {
    if (contains(target, realRoot)) return true;
    if (!contains(realRoot, target)) return false;
    const way = relative(realRoot, target);
    const applicable = rules.filter(({ folder }) => contains(folder, join(root, way, '..')));
    return (
      !way.split(sep).some((name) => name.startsWith('.')) &&
      !isIgnored(applicable, join(root, way), isFolder)
    );
  }

  async function* visitEntry(path: string, file: string, rules: IgnoreRules): AsyncGenerator<WalkEntry> {
    const isFolder = (await statOf(path)).isDirectory();
    if (isIgnored(rules, path, isFolder)) return;
    const target = await realPathOf(path);
    if (realIndex && contains(realIndex, target) && !contains(realIndex, realRoot)) return;
    if (target !== join(realRoot, file) && (visited.has(target) || isDetour(target, isFolder, rules))) return;
    if (isFolder) {
      visited.add(target);
      yield* visitFolder(path, file, rules);
    } else yield { kind: 'file', file, path };
  }

  async function* visitFolder(folder: string, inside: string, outer: IgnoreRules): AsyncGenerator<WalkEntry> {
    const rules = await withRulesOf(folder, outer);
    const fileOf = (name: string): string => posix.join(inside, name);
    const names = (await listFolder(folder)).filter(
      (name) => !name.startsWith('.') && !isExcluded(fileOf(name), posix.join(options.name, fileOf(name))),
    );
    // A data set's files are often ignored for their size, which counts only if the user did not name it.
    const visible = inside ? names.filter((name) => !isIgnored(rules, join(folder, name), false)) : names;
    const dataSet = await findDataSet(folder, visible);
    if (dataSet?.corpus) return yield { kind: 'dataSet', file: inside, path: folder, corpus: dataSet.corpus };
    for (const name of names) {
      const [path, file] = [join(folder, name), fileOf(name)];
      try {
        if (dataSet?.queryFiles?.includes(name))
          throw new UnusableFile(path, 'it holds test queries or judgements');
        yield* visitEntry(path, file, rules);
      } catch (error) {
        if (!(error instanceof UnusableFile)) throw error;
        if (!isIgnored(rules, path, false)) yield { kind: 'skipped', file, path, reason: error.reason };
      }
    }
  }

  yield* visitFolder(root, '', await rulesAbove(root));
}
