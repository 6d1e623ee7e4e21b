import type { Database } from './level.js';
import { MANIFEST_KEY, type ManifestSlots, nextManifest, tally } from './manifest.js';
import { encodeKey, encodeRecord, keyRange, sealOf, tableOf } from './tables.js';
import type { Key, KeyPart, Seal, Table } from './tables.js';
import { readManifest, View } from './view.js';

/**
 * The latest commit with changes on top, which `get` and `require` see.
 * Its `manifest` is the one that it will commit, so `manifest.commit` is its own number.
 */
export class Transaction extends View {
  private readonly changes = new Map<string, Buffer | undefined>();
  /** Committed records that have been read. Most are replaced, and the commit needs their seals. */
  private readonly committed = new Map<string, Buffer | undefined>();
  private slotsChanged = false;

  constructor(database: Database) {
    super(database, nextManifest(readManifest(database)));
  }

  put<K extends Key, V>(table: Table<K, V>, key: K, value: V): Seal {
    const encoded = encodeKey(table.name, key);
    const record = encodeRecord(encoded, value);
    this.changes.set(encoded, record);
    return sealOf(record);
  }

  delete<K extends Key, V>(table: Table<K, V>, key: K): void {
    this.changes.set(encodeKey(table.name, key), undefined);
  }

  /** Deletes at most `limit` committed records whose keys start with `prefix`, and says how many. */
  async deleteRange<K extends Key, V>(
    table: Table<K, V>,
    prefix: readonly KeyPart[],
    limit: number,
  ): Promise<number> {
    let deleted = 0;
    for await (const batch of this.rawBatches({ ...keyRange(table.name, prefix), limit })) {
      for (const [key] of batch) this.changes.set(key, undefined);
      deleted += batch.length;
    }
    return deleted;
  }

  update(slots: Partial<ManifestSlots>): void {
    Object.assign(this.manifest, slots);
    this.slotsChanged = true;
  }

  protected override record(key: string): Buffer | undefined {
    return this.changes.has(key) ? this.changes.get(key) : this.committedRecord(key);
  }

  private committedRecord(key: string): Buffer | undefined {
    if (!this.committed.has(key)) this.committed.set(key, super.record(key));
    return this.committed.get(key);
  }

  get hasChanges(): boolean {
    return this.changes.size > 0 || this.slotsChanged;
  }

  /** For the store. Writes one synced batch. */
  async commit(): Promise<void> {
    const batch = this.database.batch();
    for (const [key, record] of this.changes) {
      const replaced = this.committedRecord(key);
      if (replaced) tally(this.manifest.tables, tableOf(key), sealOf(replaced), -1);
      if (record) tally(this.manifest.tables, tableOf(key), sealOf(record), 1);
      if (record) batch.put(key, record);
      else if (replaced) batch.del(key);
    }
    await batch.put(MANIFEST_KEY, encodeRecord(MANIFEST_KEY, this.manifest)).write({ sync: true });
  }
}
