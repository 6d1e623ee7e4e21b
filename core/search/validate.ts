import type { Ranking, SearchOptions } from '../contracts/engine.js';
import { PdmrError } from '../errors.js';
import { LIMITS } from '../limits.js';

export const RANKINGS: readonly Ranking[] = ['model', 'guides', 'both'];

export function checkQuery(query: string): void {
  if (typeof query !== 'string') throw new PdmrError('BAD_USAGE', 'The query must be a string.');
  if (query.length > LIMITS.queryCharacters) {
    throw new PdmrError(
      'LIMIT_EXCEEDED',
      `The query has ${query.length} characters. Shorten it to ${LIMITS.queryCharacters} at most.`,
    );
  }
  if (query.trim() === '')
    throw new PdmrError('EMPTY_QUERY', 'The query is empty. Give some words to search for.');
}

export function checkRanking(ranking: Ranking): void {
  if (!RANKINGS.includes(ranking)) {
    throw new PdmrError(
      'BAD_USAGE',
      `Unknown ranking ${JSON.stringify(ranking)}. Use ${RANKINGS.join(', ')}.`,
    );
  }
}

export function checkSearchOptions({ k, ranking }: SearchOptions): void {
  if (ranking !== undefined) checkRanking(ranking);
  if (k === undefined) return;
  if (!Number.isInteger(k) || k < 1)
    throw new PdmrError('BAD_USAGE', `k must be a whole number from 1, not ${k}.`);
  if (k > LIMITS.k) throw new PdmrError('LIMIT_EXCEEDED', `k is ${k}. Ask for ${LIMITS.k} results at most.`);
}
