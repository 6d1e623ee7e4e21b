import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import ignore, { type Ignore } from 'ignore';
import picomatch from 'picomatch';
import { codeOf, unreadable } from './problems.js';

/** The `.gitignore` files in force, innermost first. */
export type IgnoreRules = readonly { folder: string; patterns: Ignore }[];

export async function withRulesOf(folder: string, outer: IgnoreRules): Promise<IgnoreRules> {
  const path = join(folder, '.gitignore');
  try {
    const patterns = ignore({ ignorecase: false, allowRelativePaths: true });
    return [{ folder, patterns: patterns.add(legacyHookDecode(await readFile(path))) }, ...outer];
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'EISDIR') return outer;
    // Going on without the rules would index what they keep private.
    throw unreadable(path, error);
  }
}

export function isIgnored(rules: IgnoreRules, path: string, isFolder: boolean): boolean {
  for (const { folder, patterns } of rules) {
    const { ignored, unignored } = patterns.test(
      relative(folder, path).split(sep).join('/') + (isFolder ? '/' : ''),
    );
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** The rules of the repository around a folder. Naming a folder overrides the rules that ignore all of it. */
export async function rulesAbove(root: string): Promise<IgnoreRules> {
  const ancestors: string[] = [];
  for (let folder = root; !existsSync(join(folder, '.git'));) {
    if (dirname(folder) === folder) return [];
    folder = dirname(folder);
    ancestors.unshift(folder);
  }
  let rules: IgnoreRules = [];
  for (const folder of ancestors) rules = await withRulesOf(folder, rules);
  const anyChild = join(root, '\0');
  return rules.filter((rule) => !isIgnored([rule], root, true) && !isIgnored([rule], anyChild, false));
}

/** A glob matches a path inside the source or an id. One with no slash matches a name at any depth. */
export function createExcluder(globs: string[]): (...paths: string[]) => boolean {
  const patterns = globs
    .map((glob) => glob.replace(/\/$/, ''))
    .filter(Boolean)
    .map((glob) => (glob.includes('/') ? glob.replace(/^\.?\//, '') : `**/${glob}`));
  const matches = picomatch(patterns, { dot: true, nonegate: true });
  return (...paths) => paths.some((path) => matches(path));
}
