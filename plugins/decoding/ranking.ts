import type { DecodedDocument, DecodingRequest } from '../../core/contracts/decoding.js';

export const ROOT = 0;

export function aggregated(logProbs: readonly number[], { aggregate }: DecodingRequest): number {
  const peak = logProbs.reduce((highest, logProb) => Math.max(highest, logProb), -Infinity);
  if (aggregate === 'max') return peak;
  // Rounding can lift a sum of probabilities just above 1, and bounds rely on it never being so.
  return Math.min(0, peak + Math.log(logProbs.reduce((sum, logProb) => sum + Math.exp(logProb - peak), 0)));
}

export function scored(
  document: number,
  logProb: number,
  { guideScores, modelWeight }: DecodingRequest,
): DecodedDocument {
  return { document, logProb, score: (guideScores?.[document] ?? 0) + modelWeight * logProb };
}

export function byScore(a: DecodedDocument, b: DecodedDocument): number {
  return b.score - a.score || a.document - b.document;
}
