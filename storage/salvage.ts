import * as fs from 'node:fs';
import { join } from 'node:path';
import { writeDatabase } from './copy.js';
import { codeOf, DamageError, isUnwritable, writeFailure, writing } from './errors.js';
import * as layout from './folder.js';
import { type Database, hardLink, mirror, openPrivate, repairPrivate, tryOpen } from './level.js';
import { emptyManifest, type Manifest, MANIFEST_KEY, nextManifest, type Tally } from './manifest.js';
import { takeTurn } from './session.js';
import { Store } from './store.js';
import { decodeRecord, isIntact } from './tables.js';
import { damageIn } from './verify.js';
import { View } from './view.js';

/** The database that the last repair replaced. */
export const REPLACED = 'db.damaged';

export interface Salvage {
  /** A private index with every intact record, and the old manifest's slots. */
  store: Store;
  /** The newest one that could be read. */
  manifest: Manifest | undefined;
  /** Commits that were acknowledged after that manifest's. */
  lostCommits: number;
  /** Tables that differ from that manifest. With none, every table that was found. */
  damagedTables: Set<string>;
  found: Record<string, Tally>;
}

/** Rewrites the marker where it alone keeps the folder from being known as an index. */
export async function restoreMarker({ folder }: Store): Promise<boolean> {
  const isDamaged = (await damageIn(() => layout.holdsIndex(folder))).length > 0;
  if (isDamaged) writing(folder, () => layout.writeMarker(folder));
  return isDamaged;
}

/** Runs while no process has the database open, whether or not it can be opened. */
async function whileClosed(folder: string, work: () => void): Promise<void> {
  const isFree = async (): Promise<true | undefined> => {
    // Opening a damaged database can delete what it fails to read, so another one stands in for the lock.
    const standIn = layout.makeScratch(folder);
    try {
      const lockFile = join(folder, layout.DATABASE, 'LOCK');
      if (fs.existsSync(lockFile)) linkIfPossible(lockFile, join(standIn, 'LOCK'));
      const database = await tryOpen(standIn, true);
      if (!database) return undefined;
      try {
        work();
      } finally {
        await database.close();
      }
      return true;
    } finally {
      layout.remove(standIn);
    }
  };
  const [, ticket] = await takeTurn(folder, isFree);
  ticket.leave();
}

/** Without hard links, the place in the queue alone keeps other processes out. */
function linkIfPossible(from: string, to: string): void {
  try {
    fs.linkSync(from, to);
  } catch (error) {
    if (!['EPERM', 'ENOTSUP', 'ENOSYS'].includes(codeOf(error)!)) throw error;
  }
}

/** LevelDB reports a bad block only when a scan ends, and drops the last batch with it. That one is read singly. */
async function* readable(database: Database): AsyncGenerator<[string, Buffer][]> {
  const view = new View(database, emptyManifest());
  let last = '';
  try {
    for await (const batch of view.rawBatches({})) {
      last = batch.findLast(([key, record]) => isIntact(key, record))?.[0] ?? last;
      yield batch;
    }
    return;
  } catch (error) {
    if (!(error instanceof DamageError)) throw error;
  }
  const iterator = database.iterator({ gt: last });
  for (let batch; (batch = await iterator.nextv(1).catch(() => [])).length > 0;) yield batch;
  await iterator.close();
}

async function gather(source: string, target: string, acknowledged: number): Promise<Salvage> {
  if (layout.listFolder(source).length > 0) await repairPrivate(source);
  const database = await openPrivate(source, true);
  let manifest: Manifest | undefined;
  let salvage!: Omit<Salvage, 'store'>;
  async function* records(): AsyncGenerator<[string, Buffer][]> {
    for await (const batch of readable(database)) {
      const record = batch.find(([key, value]) => key === MANIFEST_KEY && isIntact(key, value))?.[1];
      manifest ??= record && decodeRecord<Manifest>(record);
      yield batch;
    }
  }
  try {
    layout.createIndexFolder(target);
    await writeDatabase(target, records(), (census) => {
      const known = manifest ?? emptyManifest();
      const lostCommits = Math.max(0, acknowledged - known.commit);
      salvage = {
        manifest,
        lostCommits,
        damagedTables: new Set(census.differences(known).keys()),
        found: census.tables,
      };
      return nextManifest({ ...known, commit: known.commit + lostCommits, tables: census.tables });
    });
  } finally {
    await database.close();
  }
  return { ...salvage, store: new Store(target) };
}

/**
 * Copies what can be read into a new database, lets `mend` make that consistent, and puts it in place.
 * The caller holds both locks. The old database is kept if `mend` returns true.
 */
export async function salvage(
  { folder }: Store,
  mend: (salvage: Salvage) => Promise<boolean>,
): Promise<void> {
  const [current, replaced] = [join(folder, layout.DATABASE), join(folder, REPLACED)];
  const scratch = writing(folder, () => layout.makeScratch(folder));
  try {
    let acknowledged = 0;
    await damageIn(() => (acknowledged = layout.readCommit(folder) ?? 0));
    // A repair that was killed between its two renames has left the database under the other name.
    const hasData = layout.listFolder(current).some((name) => /\.(ldb|log)$/.test(name));
    await whileClosed(folder, () => mirror(hasData ? current : replaced, join(scratch, 'old'), hardLink));
    const found = await gather(join(scratch, 'old'), join(scratch, 'new'), acknowledged);
    const keepsOld = await mend(found);
    await whileClosed(folder, () => {
      layout.remove(hasData ? replaced : current);
      if (hasData) fs.renameSync(current, replaced);
      fs.renameSync(join(found.store.folder, layout.DATABASE), current);
      layout.createCommitFile(folder, found.store.lastCommit());
      if (!keepsOld) layout.remove(replaced);
    });
  } catch (error) {
    throw isUnwritable(error) ? writeFailure(folder, error) : error;
  } finally {
    layout.remove(scratch);
  }
}
