import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DamageError, isUnwritable, readFailure, reasonOf, StorageError, writeFailure } from './errors.js';
import { COMMIT, createCommitFile, DATABASE, LOCKS, readCommit, remove, updateCommitFile } from './folder.js';
import { type Database, mirror, openPrivate, softLink, tryOpen } from './level.js';
import { Ticket } from './queue.js';
import { readManifest } from './view.js';

/** One opening of an index's LevelDB. */
export interface Session {
  database: Database;
  /** Why the folder cannot be written, where `database` is a private mirror of it. */
  unwritable?: unknown;
  othersWait(): boolean;
  close(): Promise<void>;
}

const POLL_MS = 2;
const PATIENCE_MS = 120_000;

/** Waits until every earlier comer has had its turn and `attempt` succeeds. The ticket keeps later ones waiting. */
export async function takeTurn<T>(
  folder: string,
  attempt: () => Promise<T | undefined>,
): Promise<[T, Ticket]> {
  const ticket = new Ticket(join(folder, LOCKS, 'db-queue'));
  const deadline = performance.now() + PATIENCE_MS;
  try {
    while (performance.now() < deadline) {
      const ahead = ticket.ahead().length;
      const result = ahead === 0 ? await attempt() : undefined;
      if (result !== undefined) return [result, ticket];
      await sleep(POLL_MS * (ahead || 5));
    }
    throw new StorageError(
      'INDEX_BUSY',
      `Another process has held ${folder} for two minutes. Stop it and try again.`,
    );
  } catch (error) {
    ticket.leave();
    throw error;
  }
}

/** Throws if the database has lost commits that were acknowledged. Returns its own count. */
function verifyCommit(database: Database, acknowledged: number | undefined): number {
  const { commit } = readManifest(database);
  if (acknowledged === undefined && commit > 0) throw new DamageError(`the file ${COMMIT} is missing`);
  if (commit < (acknowledged ?? 0))
    throw new DamageError(`it holds ${commit} of its ${acknowledged} commits`);
  return commit;
}

async function openInPlace(folder: string): Promise<Session> {
  const path = join(folder, DATABASE);
  // Creating a database over one that has lost its CURRENT file would delete its tables.
  const [database, ticket] = await takeTurn(folder, () => tryOpen(path, !readCommit(folder)));
  const close = (): Promise<void> => database.close().finally(() => ticket.leave());
  try {
    const acknowledged = readCommit(folder);
    const commit = verifyCommit(database, acknowledged);
    if (acknowledged === undefined) createCommitFile(folder, commit);
    else if (acknowledged < commit) updateCommitFile(folder, commit);
  } catch (error) {
    await close();
    throw error;
  }
  return { database, othersWait: () => ticket.hasCompany(), close };
}

/** LevelDB writes whenever it opens, so a read-only or full folder is read through links from a temporary one. */
async function openMirror(folder: string, unwritable: unknown): Promise<Session> {
  const temporary = fs.mkdtempSync(join(tmpdir(), 'pdmr-'));
  let database: Database | undefined;
  const close = async (): Promise<void> => {
    await database?.close();
    remove(temporary);
  };
  try {
    const acknowledged = readCommit(folder);
    mirror(join(folder, DATABASE), join(temporary, DATABASE), softLink);
    database = await openPrivate(join(temporary, DATABASE), !acknowledged);
    const commit = verifyCommit(database, acknowledged);
    // Another user may commit meanwhile, and a mirror that stayed open would never show it.
    return { database, unwritable, othersWait: () => (readCommit(folder) ?? 0) > commit, close };
  } catch (error) {
    await close();
    throw error;
  }
}

export async function openSession(folder: string): Promise<Session> {
  try {
    return await openInPlace(folder).catch((error: unknown) => {
      if (!isUnwritable(error)) throw error;
      return openMirror(folder, error);
    });
  } catch (error) {
    const isTemporaryFolder = isUnwritable(error) && !reasonOf(error).includes(folder);
    throw isTemporaryFolder ? writeFailure(tmpdir(), error) : readFailure('LevelDB cannot open it', error);
  }
}
