import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { crc32 } from 'node:zlib';
import writeFileAtomic from 'write-file-atomic';
import { codeOf, DamageError, readFailure, StorageError, writing } from './errors.js';
import { FORMAT_VERSION } from './manifest.js';

export const MARKER = 'pdmr-index.json';
export const COMMIT = 'COMMIT';
export const DATABASE = 'db';
export const FILES = 'files';
export const LOCKS = 'locks';
export const SCRATCH = 'scratch';
export const SPOOL = 'spool';

/** The real path of a folder that may not exist yet, so that every spelling of it gives one name. */
export function realFolder(folder: string): string {
  const path = resolve(folder);
  try {
    return fs.realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realFolder(dirname(path)), basename(path));
  }
}

export function listFolder(folder: string): string[] {
  try {
    return fs.readdirSync(folder);
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return [];
    throw error;
  }
}

/** Node's recursive mkdir reports a read-only or full disk as ENOENT. */
export function makeFolder(folder: string): void {
  if (fs.existsSync(folder)) return;
  if (dirname(folder) !== folder) makeFolder(dirname(folder));
  try {
    fs.mkdirSync(folder);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

/** Makes a file's bytes, or a folder's list of names, durable. */
export function sync(path: string): void {
  if (process.platform === 'win32' && fs.statSync(path).isDirectory()) return;
  const descriptor = fs.openSync(path, process.platform === 'win32' ? 'r+' : 'r');
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

function readIfPresent(path: string): string | undefined {
  try {
    return fs.readFileSync(path, 'latin1');
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw readFailure(`${basename(path)} is unreadable`, error);
  }
}

function formatOf(marker: string): unknown {
  try {
    return (JSON.parse(marker) as { format: unknown }).format;
  } catch {
    return undefined;
  }
}

/** The format of the folder's index, if it holds one. It touches nothing, and throws if this release cannot read it. */
function formatIn(folder: string): number | undefined {
  // The marker is written before the commit file, so it is looked for after it.
  const hasCommit = fs.existsSync(join(folder, COMMIT)) && readCommitLine(folder) !== undefined;
  const marker = readIfPresent(join(folder, MARKER));
  if (marker === undefined && !hasCommit) return undefined;
  const format = formatOf(marker ?? '');
  if (typeof format !== 'number' || format < 1) throw new DamageError(`${MARKER} is unreadable`);
  if (format <= FORMAT_VERSION) return format;
  throw new StorageError(
    'INDEX_TOO_NEW',
    `The index in ${folder} has format ${format}, and this release reads up to format ${FORMAT_VERSION}. Upgrade pdmr-engine.`,
  );
}

export function holdsIndex(folder: string): boolean {
  return formatIn(folder) !== undefined;
}

/** Keeps older releases from misreading what a commit is about to add. */
export function raiseFormat(folder: string): void {
  if (formatIn(folder) !== FORMAT_VERSION) writeMarker(folder);
}

export function noIndex(folder: string): StorageError {
  return new StorageError(
    'NO_INDEX',
    `There is no index in ${folder}. Make one with \`pdmr-engine index PATH\`, or name another with --index.`,
  );
}

/** Throws unless the folder is absent, empty or an index. */
export function assertUsable(folder: string): void {
  const isFile = fs.existsSync(folder) && !fs.statSync(folder).isDirectory();
  // A marker's temporary file is all that a creation cut short leaves, and all that one under way shows.
  const isTaken = isFile || listFolder(folder).some((name) => !name.startsWith(MARKER));
  if (!holdsIndex(folder) && isTaken) {
    throw new StorageError(
      'BAD_USAGE',
      `${folder} is not an index and is not empty. Name a new or empty folder.`,
    );
  }
}

export function writeMarker(folder: string, format = FORMAT_VERSION): void {
  writeFileAtomic.sync(join(folder, MARKER), `${JSON.stringify({ format })}\n`);
  sync(folder);
}

export function createIndexFolder(folder: string): void {
  assertUsable(folder);
  writing(folder, () => {
    if (!holdsIndex(folder)) {
      makeFolder(folder);
      writeMarker(folder);
      sync(dirname(folder));
    }
    if (!fs.existsSync(join(folder, '.gitignore'))) writeFileAtomic.sync(join(folder, '.gitignore'), '*\n');
  });
}

function commitLine(commit: number): string {
  const digits = String(commit).padStart(15, '0');
  return `${digits} ${crc32(digits).toString(16).padStart(8, '0')}\n`;
}

function readCommitLine(folder: string): number | undefined {
  const line = readIfPresent(join(folder, COMMIT));
  const commit = Number.parseInt(line ?? '', 10);
  return line === commitLine(commit) ? commit : undefined;
}

/** The last commit that was acknowledged, or undefined where none was ever begun. */
export function readCommit(folder: string): number | undefined {
  if (!fs.existsSync(join(folder, COMMIT))) return undefined;
  // A read can overlap the write of another process.
  const commit = readCommitLine(folder) ?? readCommitLine(folder);
  if (commit === undefined) throw new DamageError(`the file ${COMMIT} is unreadable`);
  return commit;
}

export function createCommitFile(folder: string, commit: number): void {
  writeFileAtomic.sync(join(folder, COMMIT), commitLine(commit));
  sync(folder);
}

/** Overwrites one sector in place, which is atomic and needs no room on the disk. */
export function updateCommitFile(folder: string, commit: number): void {
  const descriptor = fs.openSync(join(folder, COMMIT), 'r+');
  try {
    fs.writeSync(descriptor, commitLine(commit), 0);
    fs.fdatasyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

export function folderBytes(folder: string): number {
  return listFolder(folder).reduce((bytes, name) => {
    const stats = fs.lstatSync(join(folder, name), { throwIfNoEntry: false });
    return bytes + (stats?.isDirectory() ? folderBytes(join(folder, name)) : (stats?.size ?? 0));
  }, 0);
}

export function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

const ABANDONED_AFTER_MS = 3_600_000;

/** Makes a private folder inside the index, and clears away those of processes that have died. */
export function makeScratch(folder: string): string {
  const root = join(folder, SCRATCH);
  makeFolder(root);
  for (const name of listFolder(root)) {
    // Age too, since a process in another container looks dead from here.
    const age = Date.now() - (fs.statSync(join(root, name), { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (age > ABANDONED_AFTER_MS && !isRunning(Number.parseInt(name, 10))) remove(join(root, name));
  }
  return fs.mkdtempSync(join(root, `${process.pid}-`));
}

export function remove(path: string): void {
  fs.rmSync(path, { recursive: true, force: true });
}
