import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isUnwritable, StorageError, writeFailure, writing } from './errors.js';
import { createIndexFolder, listFolder, LOCKS, remove } from './folder.js';
import { type Database, tryOpen } from './level.js';
import { Ticket } from './queue.js';

export type LockName = 'ingest' | 'training';

export interface LockOptions {
  /** Called once if an ingest has to wait. */
  onWait?: () => void;
  signal?: AbortSignal;
}

export interface Lock {
  release(): Promise<void>;
}

const POLL_MS = 20;

/** The database holds nothing: the system releases its lock when the process dies, which is its whole use. */
async function tryLock(path: string): Promise<Database | undefined> {
  try {
    return await tryOpen(path, true);
  } catch (error) {
    if (isUnwritable(error)) throw error;
    for (const name of listFolder(path)) if (name !== 'LOCK') remove(join(path, name));
    return tryOpen(path, true);
  }
}

export async function acquireLock(folder: string, name: LockName, options: LockOptions): Promise<Lock> {
  const waits = name === 'ingest';
  createIndexFolder(folder);
  const ticket = writing(folder, () => new Ticket(join(folder, LOCKS, `${name}-queue`)));
  try {
    for (let attempt = 0; ; attempt++) {
      const isTurn = !ticket.ahead().some((pid) => waits || pid === process.pid);
      // The holder may have given up an index that it had only begun.
      if (isTurn && attempt > 0) createIndexFolder(folder);
      const database = isTurn ? await tryLock(join(folder, LOCKS, name)) : undefined;
      if (database) return { release: () => database.close().finally(() => ticket.leave()) };
      if (!waits) {
        throw new StorageError(
          'INDEX_BUSY',
          `${folder} is already being trained. Wait for that run, or stop it.`,
        );
      }
      if (options.signal?.aborted) throw new StorageError('ABORTED', 'Stopped on request.');
      if (attempt === 0) options.onWait?.();
      await sleep(POLL_MS);
    }
  } catch (error) {
    ticket.leave();
    throw writeFailure(folder, error);
  }
}
