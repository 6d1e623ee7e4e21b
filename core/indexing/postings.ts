/// <reference lib="es2024.string" />
// A posting list is a run of LEB128 numbers: for each document its offset in the block, a count, and that many values.
import { crc32 } from 'node:zlib';
import { GUIDE_BUCKETS } from './records.js';

/** The term as MessagePack would give it back. */
export function storedTerm(term: string): string {
  return term.toWellFormed();
}

export function bucketOf(term: string): number {
  return crc32(term) % GUIDE_BUCKETS;
}

function append(bytes: number[], value: number): void {
  for (; value >= 0x80; value >>>= 7) bytes.push((value & 0x7f) | 0x80);
  bytes.push(value);
}

export function appendPosting(bytes: number[], offset: number, values: readonly number[]): void {
  append(bytes, offset);
  append(bytes, values.length);
  for (const value of values) append(bytes, value);
}

export function forEachPosting(list: Uint8Array, visit: (offset: number, values: number[]) => void): void {
  let position = 0;
  const next = (): number => {
    for (let [value, shift] = [0, 0]; ; shift += 7) {
      const byte = list[position++];
      value |= (byte & 0x7f) << shift;
      if (!(byte & 0x80)) return value >>> 0;
    }
  };
  while (position < list.length) {
    const offset = next();
    const values = new Array<number>(next());
    for (let i = 0; i < values.length; i++) values[i] = next();
    visit(offset, values);
  }
}
