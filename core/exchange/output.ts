import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { messageOf, PdmrError } from '../errors.js';

export function assertFileTarget(path: string): void {
  if (existsSync(path) && !statSync(path).isFile())
    throw new PdmrError('BAD_USAGE', `${path} is not a plain file. Name a file to write.`);
}

export function assertFolderTarget(path: string): void {
  if (existsSync(path) && (!statSync(path).isDirectory() || readdirSync(path).length > 0)) {
    throw new PdmrError('BAD_USAGE', `${path} is in use. Name a new or empty folder for the model.`);
  }
}

/** Has `write` make a file or folder under another name, so that `target` appears whole or not at all. */
export async function writeWhole(target: string, write: (partial: string) => Promise<void>): Promise<void> {
  const partial = `${resolve(target)}.${randomUUID()}.part`;
  try {
    await mkdir(dirname(partial), { recursive: true });
    await write(partial);
    await rename(partial, target);
  } catch (cause) {
    await rm(partial, { recursive: true, force: true }).catch(() => undefined);
    if (!(cause instanceof Error && 'syscall' in cause)) throw cause;
    throw new PdmrError(
      'WRITE_FAILED',
      `Could not write ${target} (${messageOf(cause)}). Name a writable place with room.`,
      { cause },
    );
  }
}
