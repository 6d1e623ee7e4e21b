import { crc32 } from 'node:zlib';
import { Packr } from 'msgpackr';

/** Numbers are integers from 0 to 10^10 - 1, and sort as numbers. */
export type KeyPart = number | string;
export type Key = KeyPart | readonly KeyPart[];

/**
 * A named set of records. Values are plain data and typed arrays; keep maps with keys that users
 * choose as pairs, since msgpackr renames `__proto__`.
 */
export interface Table<K extends Key, V> {
  readonly name: string;
  /** Never set. It carries the types. */
  readonly types?: [K, V];
}

/** A record's CRC. Whoever points to a record keeps its seal, so an older version cannot stand in for it. */
export type Seal = number;

export function defineTable<K extends Key, V>(name: string): Table<K, V> {
  if (!/^[a-z][a-z-]*$/i.test(name)) throw new TypeError(`Bad table name: ${name}`);
  return { name };
}

const NUMBER_WIDTH = 10;
const SEAL_BYTES = 4;
const packr = new Packr({ useRecords: false, moreTypes: true });

function encodePart(part: KeyPart): string {
  if (typeof part === 'string') return JSON.stringify(part);
  if (!Number.isInteger(part) || part < 0 || part >= 10 ** NUMBER_WIDTH)
    throw new RangeError(`Bad key: ${part}`);
  return String(part).padStart(NUMBER_WIDTH);
}

/** The table's name, a colon and the key as JSON, with numbers padded by spaces so that they sort. */
export function encodeKey(table: string, key: Key): string {
  return typeof key === 'object' ? `${table}:[${key.map(encodePart).join()}]` : `${table}:${encodePart(key)}`;
}

export function decodeKey(encoded: string): Key {
  return JSON.parse(encoded.slice(encoded.indexOf(':') + 1)) as Key;
}

export function tableOf(encoded: string): string {
  return encoded.slice(0, encoded.indexOf(':'));
}

/** The keys of a table that start with `prefix` and are longer than it. */
export function keyRange(table: string, prefix: readonly KeyPart[]): { gt: string; lt: string } {
  if (prefix.length === 0) return { gt: `${table}:`, lt: `${table};` };
  const start = encodeKey(table, prefix).slice(0, -1);
  return { gt: `${start},`, lt: `${start}-` };
}

export function describeKey(encoded: string): string {
  return JSON.stringify(encoded.replace(/ +/g, '').replaceAll('"', '').slice(0, 80));
}

/** A CRC-32 of key and value, then the value as MessagePack. */
export function encodeRecord(key: string, value: unknown): Buffer {
  const packed = packr.pack(value);
  const record = Buffer.allocUnsafe(SEAL_BYTES + packed.length);
  record.writeUInt32LE(crc32(packed, crc32(key)));
  record.set(packed, SEAL_BYTES);
  return record;
}

export function sealOf(record: Buffer): Seal {
  return record.length < SEAL_BYTES ? 0 : record.readUInt32LE();
}

export function isIntact(key: string, record: Buffer): boolean {
  return record.length > SEAL_BYTES && sealOf(record) === crc32(record.subarray(SEAL_BYTES), crc32(key));
}

export function decodeRecord<V>(record: Buffer): V {
  return packr.unpack(record.subarray(SEAL_BYTES)) as V;
}
