import { DamageError, readFailure, reasonOf } from './errors.js';
import type { Database } from './level.js';
import { emptyManifest, type Manifest, MANIFEST_KEY } from './manifest.js';
import * as codec from './tables.js';
import type { Key, KeyPart, Seal, Table } from './tables.js';

type Snapshot = ReturnType<Database['snapshot']>;

export interface ScanOptions {
  /** Only keys that start with these parts and have more. */
  prefix?: readonly KeyPart[];
  limit?: number;
}

const SCAN_BATCH = 1_000;

function unreadable(error: unknown): Error {
  // Using a view after its call has ended is the caller's fault, and no damage.
  if (/not open|closed/i.test(reasonOf(error))) return new Error('The view has ended.', { cause: error });
  return readFailure('LevelDB cannot read it', error);
}

function fetch(database: Database, key: string, snapshot?: Snapshot): Buffer | undefined {
  try {
    return database.getSync(key, { snapshot });
  } catch (error) {
    throw unreadable(error);
  }
}

function decode<V>(key: string, record: Buffer): V {
  if (!codec.isIntact(key, record))
    throw new DamageError(`record ${codec.describeKey(key)} fails its checksum`);
  return codec.decodeRecord(record);
}

export function readManifest(database: Database, snapshot?: Snapshot): Manifest {
  const record = fetch(database, MANIFEST_KEY, snapshot);
  return record ? decode(MANIFEST_KEY, record) : emptyManifest();
}

/** One commit of the index. It is valid until the call that provided it ends. */
export class View {
  constructor(
    protected readonly database: Database,
    readonly manifest: Manifest,
    private readonly snapshot?: Snapshot,
  ) {}

  /** Damage can hide a record, so what decides an answer goes through `require`. */
  get<K extends Key, V>(table: Table<K, V>, key: K): V | undefined {
    const encoded = codec.encodeKey(table.name, key);
    const record = this.record(encoded);
    return record && decode<V>(encoded, record);
  }

  /** A record that must exist. Give its seal if the key is ever written twice. */
  require<K extends Key, V>(table: Table<K, V>, key: K, seal?: Seal): V {
    const encoded = codec.encodeKey(table.name, key);
    const record = this.record(encoded);
    if (!record) throw new DamageError(`record ${codec.describeKey(encoded)} is missing`);
    const value = decode<V>(encoded, record);
    if (seal !== undefined && seal !== codec.sealOf(record)) {
      throw new DamageError(`record ${codec.describeKey(encoded)} is out of date`);
    }
    return value;
  }

  /** Committed records in key order. A transaction's own changes do not show here. */
  async *scan<K extends Key, V>(table: Table<K, V>, options: ScanOptions = {}): AsyncGenerator<[K, V]> {
    const range = { ...codec.keyRange(table.name, options.prefix ?? []), limit: options.limit };
    for await (const batch of this.rawBatches(range)) {
      for (const [key, record] of batch) {
        const value = decode<V>(key, record);
        yield [codec.decodeKey(key) as K, value];
      }
    }
  }

  /** Records as they are stored, unverified. */
  async *rawBatches(range: { gt?: string; lt?: string; limit?: number }): AsyncGenerator<[string, Buffer][]> {
    const options = { ...range, snapshot: this.snapshot, highWaterMarkBytes: 1 << 20 };
    const iterator = this.database.iterator(options);
    try {
      for (let batch; (batch = await iterator.nextv(SCAN_BATCH)).length > 0;) yield batch;
    } catch (error) {
      throw unreadable(error);
    } finally {
      await iterator.close();
    }
  }

  protected record(key: string): Buffer | undefined {
    return fetch(this.database, key, this.snapshot);
  }
}

export async function withView<T>(database: Database, read: (view: View) => T | Promise<T>): Promise<T> {
  const snapshot = database.snapshot();
  try {
    return await read(new View(database, readManifest(database, snapshot), snapshot));
  } finally {
    await snapshot.close();
  }
}
