import * as fs from 'node:fs';
import { join } from 'node:path';
import { Level } from 'level';
import { codeOf, isUnwritable } from './errors.js';
import { listFolder, remove } from './folder.js';

/** In Node, `Level` is classic-level, whose own methods its types leave out. */
export type Database = Level<string, Buffer> & {
  compactRange(start: string, end: string): Promise<void>;
  getProperty(name: string): string;
};

/** Undefined while another process has the database open. */
export async function tryOpen(path: string, createIfMissing: boolean): Promise<Database | undefined> {
  const database = new Level<string, Buffer>(path, { valueEncoding: 'buffer', createIfMissing }) as Database;
  try {
    await database.open();
    return database;
  } catch (error) {
    const { cause } = error as Error;
    // A lock file that cannot be created is reported under the same code.
    if (codeOf(cause) === 'LEVEL_LOCKED' && !isUnwritable(cause)) return undefined;
    throw error;
  }
}

/** Opens a database that no one else knows of. */
export async function openPrivate(path: string, createIfMissing = false): Promise<Database> {
  const database = await tryOpen(path, createIfMissing);
  if (!database) throw new Error(`${path} is in use`);
  return database;
}

/** Rebuilds LevelDB's own list of tables from whatever tables and logs can be read. */
export function repairPrivate(path: string): Promise<void> {
  return (Level as unknown as { repair(path: string): Promise<void> }).repair(path);
}

export function hardLink(from: string, to: string): void {
  try {
    fs.linkSync(from, to);
  } catch {
    fs.copyFileSync(from, to);
  }
}

export function softLink(from: string, to: string): void {
  if (process.platform === 'win32') hardLink(from, to);
  else fs.symlinkSync(from, to);
}

const MIRROR_ATTEMPTS = 50;
const TABLE_FILE = /^\d+\.(ldb|sst)$/;
// Never LOCK: closing any descriptor of it releases this process's lock.
const STATE_FILE = /^(CURRENT|MANIFEST-\d+|\d+\.log)$/;

/** LevelDB records every change to its set of files in a MANIFEST before it deletes any. */
function layoutOf(path: string): string {
  return listFolder(path)
    .filter((name) => name.startsWith('MANIFEST'))
    .map((name) => `${name} ${fs.statSync(join(path, name), { throwIfNoEntry: false })?.size}`)
    .join();
}

/** Makes a database at `to` that shares the immutable table files of the one at `from`. */
export function mirror(from: string, to: string, link: (from: string, to: string) => void): void {
  for (let attempt = 1; ; attempt++) {
    remove(to);
    fs.mkdirSync(to);
    const layout = layoutOf(from);
    try {
      for (const name of listFolder(from)) {
        if (TABLE_FILE.test(name)) link(join(from, name), join(to, name));
        else if (STATE_FILE.test(name)) fs.writeFileSync(join(to, name), fs.readFileSync(join(from, name)));
      }
      if (layoutOf(from) === layout) break;
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error;
    }
    if (attempt === MIRROR_ATTEMPTS) throw new Error(`${from} keeps changing`);
  }
}
