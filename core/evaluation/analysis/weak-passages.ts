import type { Passage } from '../../contracts/documents.js';
import type { Analysis, WeakPassages } from '../../contracts/research.js';
import { mean } from '../metrics.js';

/** Each passage's BM25 score for a query. */
export type PassageScorer = (query: string, passages: readonly Passage[]) => number[];

const WEAK_BELOW = 0.25;
/** `all-passages` won on NQ320K, and `best-passage` on MS MARCO. */
const PUBLISHED_RATIOS = { nq: 0.2262, msMarco: 0.385 };

/** Undefined where no passage scores at all, so none is best. */
export function weakShare(scores: readonly number[]): number | undefined {
  const best = scores.reduce((most, score) => Math.max(most, score), 0);
  return best > 0 ? scores.filter((score) => score < WEAK_BELOW * best).length / scores.length : undefined;
}

export function summariseWeakShares(all: (number | undefined)[], unknown: number): WeakPassages {
  const shares = all.filter((share) => share !== undefined);
  const counts = { pairs: shares.length, unmatched: all.length - shares.length, unknown };
  if (shares.length === 0) return { ...counts, ratio: null, halfWeak: null };
  return { ...counts, ratio: mean(shares), halfWeak: mean(shares.map((share) => Number(share >= 0.5))) };
}

export function recommendAlignment({ ratio }: WeakPassages): Analysis['recommendedAlignment'] {
  if (ratio === null) return null;
  return ratio < mean(Object.values(PUBLISHED_RATIOS)) ? 'all-passages' : 'best-passage';
}
