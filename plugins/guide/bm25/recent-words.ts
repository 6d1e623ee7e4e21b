import { LRUCache } from 'lru-cache';
import type { Occurrences } from './occurrences.js';

const MOST_BYTES = 48 * 2 ** 20;
/** About what an entry takes beside its numbers. */
const ENTRY_BYTES = 600;

export type RecentWords = LRUCache<string, Occurrences>;

/** For the postings of one commit's latest query words. Common words come again and again, and cost the most to read. */
export function recentWords(): RecentWords {
  return new LRUCache({
    maxSize: MOST_BYTES,
    sizeCalculation: ({ documents, starts, values }) =>
      ENTRY_BYTES + documents.byteLength + starts.byteLength + values.byteLength,
  });
}
