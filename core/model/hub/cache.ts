import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { digestOfFiles, type ModelPaths } from './folder.js';

// A cache holds `<shelf>/<revision>/` for each model. That folder appears by one rename, once it is whole.
const SIZES = 'sizes.json';
const PARTIAL = '.partial-';
const ABANDONED_AFTER_MS = 3_600_000;
const REMEMBER_HASH_FROM_BYTES = 16_000_000;

export function cacheRoot(): string {
  const { HF_HOME, XDG_CACHE_HOME } = process.env;
  return resolve(HF_HOME || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'huggingface'), 'pdmr-engine');
}

export function isCommit(revision: string): boolean {
  return /^[0-9a-f]{40}$/.test(revision);
}

export function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

export function readIfPresent(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
}

/** Where a shelf notes the commit that a branch or tag had when it was first fetched. */
export function refPath(shelf: string, ref: string): string {
  return join(shelf, `ref-${encodeURIComponent(ref)}`);
}

export function revisionsOn(shelf: string): string[] {
  return existsSync(shelf) ? readdirSync(shelf).filter(isCommit).sort() : [];
}

/** Whether a downloaded model still has all its files at their full sizes. */
export function isWhole(folder: string): boolean {
  try {
    const sizes = JSON.parse(readFileSync(join(folder, SIZES), 'utf8')) as Record<string, number>;
    return Object.entries(sizes).every(([file, size]) => statSync(join(folder, file)).size === size);
  } catch {
    return false;
  }
}

/** Makes a private folder to download into, and clears those that killed processes left. */
export async function createPartial(root: string): Promise<string> {
  await mkdir(root, { recursive: true });
  for (const name of readdirSync(root)) {
    const folder = join(root, name);
    if (name.startsWith(PARTIAL) && isAbandoned(folder)) await rm(folder, { recursive: true, force: true });
  }
  return mkdtemp(join(root, PARTIAL));
}

function isAbandoned(folder: string): boolean {
  try {
    const paths = [folder, ...readdirSync(folder).map((file) => join(folder, file))];
    return paths.every((path) => Date.now() - statSync(path).mtimeMs > ABANDONED_AFTER_MS);
  } catch {
    return false; // Its owner has just finished with it.
  }
}

export async function publish(partial: string, folder: string): Promise<void> {
  const sizes = readdirSync(partial).map((file) => [file, statSync(join(partial, file)).size]);
  await writeFileAtomic(join(partial, SIZES), JSON.stringify(Object.fromEntries(sizes)));
  await mkdir(dirname(folder), { recursive: true });
  if (existsSync(folder) && !isWhole(folder)) await rm(folder, { recursive: true, force: true });
  try {
    await rename(partial, folder);
  } catch (error) {
    // Another process may have published the same commit first.
    if (!isWhole(folder)) throw error;
  }
}

/** A hash of a local model's content. For a large one it is remembered until a file is touched. */
export async function contentRevision({ config, tokenizer, weights }: ModelPaths): Promise<string> {
  const paths = [config, tokenizer, ...weights];
  const stats = paths.map((path) => statSync(path));
  const stamp = JSON.stringify([paths, stats.map(({ size, mtimeMs, ctimeMs }) => [size, mtimeMs, ctimeMs])]);
  const memo = join(cacheRoot(), '.hashes', shortHash(stamp));
  const remembered = readIfPresent(memo);
  if (remembered !== undefined) return remembered;

  const revision = (await digestOfFiles(paths)).slice(0, 40);
  if (stats.some(({ size }) => size >= REMEMBER_HASH_FROM_BYTES)) {
    // A read-only cache only costs the next process the same hashing.
    await mkdir(dirname(memo), { recursive: true })
      .then(() => writeFileAtomic(memo, revision))
      .catch(() => undefined);
  }
  return revision;
}
