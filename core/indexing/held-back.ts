import { createHash } from 'node:crypto';
import type { LabelRecord } from './records.js';

export interface StoredLabel {
  query: string;
  count: number;
  /** Kept out of training, to fit the ranking's weights on. */
  heldBack: boolean;
}

export const HELD_BACK_ONE_IN = 5;

/** Spellings of a query that differ in case, spacing or punctuation fall on the same side. */
export function isHeldBack(query: string): boolean {
  const words = query
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? [query];
  return createHash('sha256').update(words.join(' ')).digest().readUInt32LE() % HELD_BACK_ONE_IN === 0;
}

export function storedLabels(record: LabelRecord): StoredLabel[] {
  return record.map(([query, count]) => ({ query, count, heldBack: isHeldBack(query) }));
}
