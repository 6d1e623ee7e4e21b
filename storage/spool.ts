import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { DamageError, writing } from './errors.js';
import { remove, SPOOL } from './folder.js';
import { decodeRecord, encodeRecord, isIntact } from './tables.js';

/** The key's length, then the record's. */
const HEADER_BYTES = 8;
const BUFFER_BYTES = 8 << 20;
const RESUMABLE_FLUSH_MS = 1_000;

/** Values that wait for a commit, in an append-only file. A small, quick job never touches the disk. */
export class Spool {
  private readonly buffered = new Map<string, Buffer>();
  private readonly offsets = new Map<string, number>();
  private bufferedBytes = 0;
  private flushedAt = performance.now();
  private descriptor: number | undefined;
  private size = 0;

  private constructor(
    private readonly path: string,
    private readonly isResumable: boolean,
  ) {}

  /** Leaves nothing behind, even after a kill. It lies in `folder` if that exists. */
  static temporary(folder?: string): Spool {
    return new Spool(join(folder ?? tmpdir(), `${SPOOL}-${randomUUID()}`), false);
  }

  /** Holds what an interrupted run left, up to the first damaged record. It needs the ingest lock. */
  static resumable(indexFolder: string): Spool {
    const spool = new Spool(join(indexFolder, SPOOL), true);
    if (fs.existsSync(spool.path)) writing(indexFolder, () => spool.recover());
    return spool;
  }

  has(key: string): boolean {
    return this.buffered.has(key) || this.offsets.has(key);
  }

  get<V>(key: string): V {
    const record = this.buffered.get(key) ?? this.entryAt(this.offsets.get(key) ?? this.size)?.record;
    if (!record) throw new DamageError('its spool of uncommitted work is unreadable');
    return decodeRecord(record);
  }

  set(key: string, value: unknown): void {
    const record = encodeRecord(key, value);
    this.buffered.set(key, record);
    this.bufferedBytes += record.length;
    const isDue = this.isResumable && performance.now() - this.flushedAt > RESUMABLE_FLUSH_MS;
    if (isDue || this.bufferedBytes > BUFFER_BYTES) this.flush();
  }

  /** Leaves the content for the next run, as far as the disk allows. */
  keep(): void {
    try {
      if (this.buffered.size > 0) this.flush();
    } catch {
      // What did not fit is made again.
    }
    this.close();
  }

  discard(): void {
    this.close();
    remove(this.path);
  }

  private close(): void {
    if (this.descriptor !== undefined) fs.closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private open(): number {
    this.descriptor = fs.openSync(this.path, 'a+', 0o600);
    if (!this.isResumable) fs.unlinkSync(this.path);
    return this.descriptor;
  }

  private flush(): void {
    const chunks: Buffer[] = [];
    for (const [key, record] of this.buffered) {
      const [header, name] = [Buffer.allocUnsafe(HEADER_BYTES), Buffer.from(key)];
      header.writeUInt32LE(record.length, header.writeUInt32LE(name.length));
      chunks.push(header, name, record);
      this.offsets.set(key, this.size);
      this.size += HEADER_BYTES + name.length + record.length;
    }
    this.buffered.clear();
    [this.bufferedBytes, this.flushedAt] = [0, performance.now()];
    writing(dirname(this.path), () =>
      fs.appendFileSync(this.descriptor ?? this.open(), Buffer.concat(chunks)),
    );
  }

  private recover(): void {
    this.size = fs.fstatSync(this.open()).size;
    let offset = 0;
    for (let entry; (entry = this.entryAt(offset)); offset = entry.end) this.offsets.set(entry.key, offset);
    fs.truncateSync(this.path, (this.size = offset));
  }

  private entryAt(offset: number): { key: string; record: Buffer; end: number } | undefined {
    if (offset + HEADER_BYTES > this.size) return undefined;
    const header = this.bytesAt(offset, HEADER_BYTES);
    const keyBytes = header.readUInt32LE(0);
    const bodyBytes = keyBytes + header.readUInt32LE(4);
    const end = offset + HEADER_BYTES + bodyBytes;
    if (end > this.size) return undefined;
    const body = this.bytesAt(offset + HEADER_BYTES, bodyBytes);
    const [key, record] = [body.toString('utf8', 0, keyBytes), body.subarray(keyBytes)];
    return isIntact(key, record) ? { key, record, end } : undefined;
  }

  private bytesAt(offset: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    fs.readSync(this.descriptor!, bytes, 0, length, offset);
    return bytes;
  }
}
