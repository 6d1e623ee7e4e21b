import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { DamageError, readFailure, writeFailure, writing } from './errors.js';
import { createIndexFolder, FILES, listFolder, makeFolder, remove, sync } from './folder.js';
import type { FileRef } from './manifest.js';

export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

export interface RowReader {
  readonly rows: number;
  /** A fresh array with a buffer of its own, so a typed view of any width fits it. */
  read(row: number): Uint8Array;
  close(): void;
}

const CRC_BYTES = 4;
const CHUNK_BYTES = 1 << 20;
const FILE_NAME = /^\w[\w.-]*$/;

/** The checksum is part of it, so a new file never replaces one of the same name that is still in use. */
export function diskName({ name, checksum }: FileRef): string {
  const onDisk = `${checksum.toString(16).padStart(8, '0')}-${name}`;
  if (!FILE_NAME.test(onDisk)) throw new TypeError(`Bad file name: ${name}`);
  return onDisk;
}

/**
 * Seeded with the row's number, so a row in the wrong place fails too. Multiplied, since bytes followed
 * by their plain CRC cancel out of the file's CRC, which would then be the same for any rows.
 */
function rowChecksum(row: number, bytes: Uint8Array): number {
  return Math.imul(crc32(bytes, (row + 1) >>> 0), 0x9e3779b1) >>> 0;
}

async function* packRows(rowBytes: number, rows: Chunks): AsyncGenerator<Uint8Array> {
  const stride = rowBytes + CRC_BYTES;
  const chunk = Buffer.allocUnsafe(Math.ceil(CHUNK_BYTES / stride) * stride);
  let [count, used] = [0, 0];
  for await (const row of rows) {
    if (row.length !== rowBytes)
      throw new RangeError(`Row ${count} has ${row.length} bytes, not ${rowBytes}.`);
    chunk.set(row, used);
    used = chunk.writeUInt32LE(rowChecksum(count++, row), used + rowBytes) % chunk.length;
    if (used === 0) yield chunk;
  }
  yield chunk.subarray(0, used);
}

/**
 * Immutable files beside LevelDB. `read` and `openRows` take hold of their file before they return or
 * first wait, so call them inside the `store.read` that named it: a later commit may remove it.
 */
export class Files {
  readonly folder: string;

  constructor(
    private readonly indexFolder: string,
    /** Runs when no one is reading an earlier commit, with the files that the latest one lists. */
    private readonly whenSettled: (work: (listed: FileRef[]) => void) => Promise<void>,
  ) {
    this.folder = join(indexFolder, FILES);
  }

  pathOf(ref: FileRef): string {
    return join(this.folder, diskName(ref));
  }

  /** The file is durable when this resolves, so a manifest may then name it. */
  async write(name: string, chunks: Chunks): Promise<FileRef> {
    const ref = { name, bytes: 0, checksum: 0 };
    const temporary = `${this.pathOf(ref)}.${randomUUID()}.tmp`;
    const fail = (error: unknown): never => {
      throw writeFailure(this.indexFolder, error);
    };
    createIndexFolder(this.indexFolder);
    writing(this.indexFolder, () => makeFolder(this.folder));
    const file = await fs.promises.open(temporary, 'wx').catch(fail);
    try {
      for await (const chunk of chunks) {
        if (chunk.length === 0) continue;
        ref.bytes += chunk.length;
        ref.checksum = crc32(chunk, ref.checksum);
        await file.writeFile(chunk).catch(fail);
      }
      await file.sync().catch(fail);
      await file.close().catch(fail);
      writing(this.indexFolder, () => {
        fs.renameSync(temporary, this.pathOf(ref));
        sync(this.folder);
        sync(this.indexFolder);
      });
      return ref;
    } finally {
      await file.close();
      remove(temporary);
    }
  }

  async writeRows(name: string, rowBytes: number, rows: Chunks): Promise<FileRef> {
    return { ...(await this.write(name, packRows(rowBytes, rows))), rowBytes };
  }

  /** The whole file, verified, at the start of a buffer of its own. */
  async read(ref: FileRef): Promise<Buffer> {
    const bytes = Buffer.allocUnsafeSlow(ref.bytes);
    let offset = 0;
    for await (const chunk of this.verifiedChunks(ref)) offset += chunk.copy(bytes, offset);
    return bytes;
  }

  async verify(ref: FileRef): Promise<void> {
    for await (const chunk of this.verifiedChunks(ref)) void chunk;
  }

  openRows(ref: FileRef): RowReader {
    const { rowBytes } = ref;
    if (rowBytes === undefined) throw new TypeError(`${ref.name} is not a file of rows.`);
    const stride = rowBytes + CRC_BYTES;
    const rows = ref.bytes / stride;
    let descriptor: number | undefined = this.open(ref);
    return {
      rows,
      read(row) {
        if (descriptor === undefined) throw new Error(`${ref.name} is closed.`);
        if (!(row >= 0 && row < rows)) throw new RangeError(`${ref.name} has no row ${row}.`);
        const stored = Buffer.from(new ArrayBuffer(stride));
        const bytes = new Uint8Array(stored.buffer, 0, rowBytes);
        const isWhole = fs.readSync(descriptor, stored, 0, stride, row * stride) === stride;
        if (isWhole && stored.readUInt32LE(rowBytes) === rowChecksum(row, bytes)) return bytes;
        throw new DamageError(`row ${row} of the file ${ref.name} fails its checksum`);
      },
      close() {
        if (descriptor !== undefined) fs.closeSync(descriptor);
        descriptor = undefined;
      },
    };
  }

  /** Also keeps what the manifest lists. Hold the training lock, or a file being written may go. */
  removeExcept(refs: readonly FileRef[]): Promise<void> {
    return this.whenSettled((listed) => {
      const kept = new Set([...refs, ...listed].map(diskName));
      for (const name of listFolder(this.folder)) if (!kept.has(name)) remove(join(this.folder, name));
    });
  }

  private open(ref: FileRef): number {
    let descriptor: number;
    try {
      descriptor = fs.openSync(this.pathOf(ref), 'r');
    } catch (error) {
      throw readFailure(`the file ${ref.name} cannot be opened`, error);
    }
    const { size } = fs.fstatSync(descriptor);
    if (size === ref.bytes) return descriptor;
    fs.closeSync(descriptor);
    throw new DamageError(`the file ${ref.name} has ${size} of its ${ref.bytes} bytes`);
  }

  private async *verifiedChunks(ref: FileRef): AsyncGenerator<Buffer> {
    let checksum = 0;
    for await (const chunk of fs.createReadStream('', {
      fd: this.open(ref),
      highWaterMark: 4 * CHUNK_BYTES,
    })) {
      checksum = crc32(chunk as Buffer, checksum);
      yield chunk as Buffer;
    }
    if (checksum !== ref.checksum) throw new DamageError(`the file ${ref.name} fails its checksum`);
  }
}
