import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { level1Bytes, lighten, settle } from './compaction.js';
import { Connection } from './connection.js';
import { DamageError, writeFailure, writing } from './errors.js';
import { diskName, Files } from './files.js';
import * as layout from './folder.js';
import { hardLink, mirror, openPrivate } from './level.js';
import { acquireLock, type Lock, type LockName, type LockOptions } from './locks.js';
import type { Key, KeyPart, Table } from './tables.js';
import { Transaction } from './transaction.js';
import { readManifest, type View, withView } from './view.js';

const DELETE_BATCH = 20_000;
const MIRROR_READS = 4;
const ONE_TURN_MS = 50;
/** In LevelDB's level 1. Tidying can take a second, which only a large change can spare. */
const TOLERATED_BYTES = { 'small change': 4 * 2 ** 20, 'large change': 2 ** 19 };

/** An index folder. It holds nothing open between calls, so it needs no closing. */
export class Store {
  /** The real path. */
  readonly folder: string;
  readonly files: Files;
  private readonly connection: Connection;
  /** As of this store's last commit. */
  private level1Bytes = 0;

  constructor(folder: string) {
    this.folder = layout.realFolder(folder);
    this.connection = Connection.to(this.folder);
    this.files = new Files(this.folder, (work) => this.write((tx) => work(tx.manifest.files)));
  }

  /** Throws if the index is of a newer format. */
  exists(): boolean {
    return layout.holdsIndex(this.folder);
  }

  /** Throws unless the folder is absent, empty or an index. */
  assertUsable(): void {
    layout.assertUsable(this.folder);
  }

  /** The last acknowledged commit, read without opening LevelDB. */
  lastCommit(): number {
    this.assertExists();
    return layout.readCommit(this.folder) ?? 0;
  }

  bytes(): number {
    return layout.folderBytes(this.folder);
  }

  /** Reads one commit. Other processes wait meanwhile, so keep it to tens of milliseconds. */
  async read<T>(read: (view: View) => T | Promise<T>): Promise<T> {
    this.assertExists();
    for (let attempt = 1; ; attempt++) {
      let isMirror = false;
      try {
        return await this.connection.use(({ database, unwritable }) => {
          isMirror = unwritable !== undefined;
          return withView(database, read);
        });
      } catch (error) {
        // A mirror holds no lock, so a user who can write to the folder may remove a table under it.
        if (!isMirror || !(error instanceof DamageError) || attempt === MIRROR_READS) throw error;
      }
    }
  }

  /** Lets the first calls that `work` makes share one opening of LevelDB, for as long as a read may take. */
  async inOneTurn<T>(work: () => Promise<T>): Promise<T> {
    if (!this.exists()) return work();
    const ended = new AbortController();
    // If it cannot be opened, `work` meets the same error.
    const turn = this.connection
      .use(() => sleep(ONE_TURN_MS, undefined, { signal: ended.signal }))
      .catch(() => undefined);
    try {
      return await work();
    } finally {
      ended.abort();
      await turn;
    }
  }

  /** Reads one commit, and its files, for any length of time from private links, while others go on. */
  async readAtLength<T>(read: (view: View, files: Files) => T | Promise<T>): Promise<T> {
    this.assertExists();
    let scratch: string | undefined;
    try {
      await this.connection.useToWrite(async ({ database, unwritable }) => {
        if (unwritable !== undefined) return;
        const listed = readManifest(database).files;
        writing(this.folder, () => {
          scratch = layout.makeScratch(this.folder);
          mirror(join(this.folder, layout.DATABASE), join(scratch, layout.DATABASE), hardLink);
          fs.mkdirSync(join(scratch, layout.FILES));
          for (const ref of listed.filter((file) => fs.existsSync(this.files.pathOf(file)))) {
            hardLink(this.files.pathOf(ref), join(scratch, layout.FILES, diskName(ref)));
          }
        });
      });
      if (scratch === undefined) return await this.read((view) => read(view, this.files));
      const files = new Files(scratch, () => Promise.resolve());
      const database = await openPrivate(join(scratch, layout.DATABASE)).catch((error: unknown) => {
        throw writeFailure(this.folder, error);
      });
      return await withView(database, (view) => read(view, files)).finally(() => database.close());
    } finally {
      if (scratch !== undefined) layout.remove(scratch);
    }
  }

  /** Commits what `write` did as one synced batch, or nothing if it throws. It creates the index if need be. */
  async write<T>(write: (tx: Transaction) => T | Promise<T>): Promise<T> {
    layout.createIndexFolder(this.folder);
    return this.connection.useToWrite(async ({ database, unwritable }) => {
      if (unwritable !== undefined) throw writeFailure(this.folder, unwritable);
      const tx = new Transaction(database);
      const result = await write(tx);
      try {
        if (!tx.hasChanges) return result;
        layout.raiseFormat(this.folder);
        await tx.commit();
        layout.updateCommitFile(this.folder, tx.manifest.commit);
        await settle(database);
        this.level1Bytes = level1Bytes(database);
      } catch (error) {
        throw writeFailure(this.folder, error);
      }
      return result;
    });
  }

  /** Does, in short turns, the compaction that would otherwise slow each of the next small commits. */
  async tidy(after: keyof typeof TOLERATED_BYTES): Promise<void> {
    if (this.level1Bytes <= TOLERATED_BYTES[after]) return;
    this.level1Bytes = 0;
    // Nothing is lost if it fails, on a full disk say.
    while (await this.connection.useToWrite(({ database }) => lighten(database)).catch(() => false));
  }

  /** Deletes every record under `prefix`, in as many bounded commits as it takes. */
  async clear<K extends Key, V>(table: Table<K, V>, prefix: readonly KeyPart[] = []): Promise<void> {
    while ((await this.write((tx) => tx.deleteRange(table, prefix, DELETE_BATCH))) === DELETE_BATCH);
  }

  /** A lock that dies with its process. A second ingest waits; a second trainer gets `INDEX_BUSY`. */
  lock(name: LockName, options: LockOptions = {}): Promise<Lock> {
    return acquireLock(this.folder, name, options);
  }

  /** Takes back the folder of an index that was begun and never committed to. It needs the ingest lock. */
  removeIfUnused(): void {
    if (this.lastCommit() > 0 || fs.existsSync(join(this.folder, layout.SPOOL))) return;
    // Renamed first, so that a waiting process sees a whole index or none.
    const discarded = `${this.folder}.${randomUUID()}`;
    try {
      fs.renameSync(this.folder, discarded);
    } catch {
      return;
    }
    layout.remove(discarded);
  }

  private assertExists(): void {
    if (!this.exists()) throw layout.noIndex(this.folder);
  }
}
