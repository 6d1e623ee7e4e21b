import type { DecodedDocument, DecodingRequest } from '../contracts/decoding.js';
import type { Document, Passage } from '../contracts/documents.js';
import type { LossExample, LossTarget } from '../contracts/loss.js';
import type { Identifier, SegmentedDocument } from '../contracts/stages.js';
import { isRecord } from '../settings/options.js';

/** `expected` completes "it must return". */
export function demand(condition: unknown, expected: string): asserts condition {
  if (!condition) throw new Error(`it must return ${expected}`);
}

export function isIntegerBelow(value: unknown, limit: number): value is number {
  return Number.isInteger(value) && (value as number) >= 0 && (value as number) < limit;
}

/** Unlike `every`, this also visits the holes of a sparse array. */
export function isListOf(value: unknown, test: (item: unknown) => boolean, least = 0): value is unknown[] {
  return Array.isArray(value) && value.length >= least && value.findIndex((item) => !test(item)) < 0;
}

export function checkedPassages(result: unknown, document: Document): Passage[] {
  demand(isListOf(result, isRecord, 1), 'a list of one or more passages');
  return (result as Passage[]).map(({ title, text, start, end }, i) => {
    demand(typeof title === 'string' && typeof text === 'string', `a title and a text for passage ${i}`);
    if (start === undefined && end === undefined) return { title, text };
    demand(
      isIntegerBelow(end, document.text.length + 1) && isIntegerBelow(start, end + 1),
      `offsets with 0 <= start <= end <= ${document.text.length} for passage ${i}`,
    );
    return { title, text, start, end };
  });
}

function isPart(part: unknown): boolean {
  if (!isRecord(part) || !['undefined', 'boolean'].includes(typeof part.namesDocument)) return false;
  if ('tokens' in part)
    return !('text' in part) && isListOf(part.tokens, (id) => isIntegerBelow(id, 2 ** 31), 1);
  const { text, maxTokens = 1 } = part;
  return typeof text === 'string' && Number.isInteger(maxTokens) && (maxTokens as number) > 0;
}

export function checkedIdentifiers(result: unknown, { passages }: SegmentedDocument): Identifier[][] {
  demand(
    Array.isArray(result) && result.length === passages.length,
    `one list of identifiers for each of the ${passages.length} passages`,
  );
  for (const [i, identifiers] of result.entries()) {
    demand(
      isListOf(identifiers, (parts) => isListOf(parts, isPart, 1), 1),
      `one or more identifiers for passage ${i}, each a list of {text, maxTokens?} or {tokens} parts`,
    );
  }
  return result as Identifier[][];
}

export function checkedQueries(result: unknown): string[] {
  demand(
    isListOf(result, (query) => typeof query === 'string'),
    'a list of strings',
  );
  return result as string[];
}

export function checkedAlignment(result: unknown, { passages }: SegmentedDocument): number[] {
  demand(
    isListOf(result, (passage) => isIntegerBelow(passage, passages.length), 1) &&
      new Set(result).size === result.length,
    `one or more distinct passage numbers below ${passages.length}`,
  );
  return result as number[];
}

export function checkedTargets(result: unknown, { identifierCount }: LossExample): LossTarget[] {
  const isTarget = (target: unknown): boolean =>
    isRecord(target) && isIntegerBelow(target.identifier, identifierCount) && Number.isFinite(target.weight);
  demand(
    isListOf(result, isTarget, 1),
    `one or more targets from "prepare", each with an identifier below ${identifierCount} and a finite weight`,
  );
  return result as LossTarget[];
}

export function checkedRanking(result: unknown, { k, candidates }: DecodingRequest): DecodedDocument[] {
  demand(isListOf(result, isRecord) && result.length <= k, `a list of at most ${k} documents`);
  const ranking = result as DecodedDocument[];
  demand(
    ranking.every(({ score, logProb = 0 }) => Number.isFinite(score) && Number.isFinite(logProb)),
    'finite scores and log-probabilities',
  );
  const unmatched = new Set(ranking.map(({ document }) => document));
  demand(unmatched.size === ranking.length, 'each document at most once');
  for (let i = 0; i < candidates.length && unmatched.size > 0; i++) unmatched.delete(candidates[i]);
  demand(unmatched.size === 0, 'only documents that are among the candidates');
  return ranking;
}
