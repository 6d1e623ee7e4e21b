import type { GuideIndex } from '../../../core/contracts/stages.js';
import { FIELDS, HELD_BACK, LABELS, TEXT, TITLE } from './entries.js';

/** Documents, or passages, as BM25 sees them. */
export interface Collection {
  lengths: Uint32Array;
  count: number;
  meanLength: number;
}

export interface Statistics {
  documents: Collection;
  documentsWithHeldBack: Collection;
  passages: Collection;
  /** Document `d` owns the passages from `firstPassage[d]` up to `firstPassage[d + 1]`. */
  firstPassage: Uint32Array;
}

function collection(lengths: Uint32Array, count: number): Collection {
  return { lengths, count, meanLength: lengths.reduce((sum, length) => sum + length, 0) / count };
}

function uint32At(row: Uint8Array, slot: number): number {
  const at = 4 * slot;
  return (row[at] | (row[at + 1] << 8) | (row[at + 2] << 16) | (row[at + 3] << 24)) >>> 0;
}

export function gatherStatistics(rows: ReturnType<GuideIndex['rows']>, size: number): Statistics {
  const firstPassage = new Uint32Array(size + 1);
  for (let d = 0; d < size; d++) {
    const row = rows[d];
    firstPassage[d + 1] = firstPassage[d] + (row ? row.length / 4 - FIELDS : 0);
  }
  const lengths = new Uint32Array(size);
  const lengthsWithHeldBack = new Uint32Array(size);
  const passageLengths = new Uint32Array(firstPassage[size]);
  let count = 0;
  for (let d = 0; d < size; d++) {
    const row = rows[d];
    if (!row) continue;
    count++;
    const titleLength = uint32At(row, TITLE);
    lengths[d] = titleLength + uint32At(row, TEXT) + uint32At(row, LABELS);
    lengthsWithHeldBack[d] = lengths[d] + uint32At(row, HELD_BACK);
    for (let p = firstPassage[d], slot = FIELDS; p < firstPassage[d + 1]; p++, slot++) {
      passageLengths[p] = titleLength + uint32At(row, slot);
    }
  }
  return {
    documents: collection(lengths, count),
    documentsWithHeldBack: collection(lengthsWithHeldBack, count),
    passages: collection(passageLengths, passageLengths.length),
    firstPassage,
  };
}
