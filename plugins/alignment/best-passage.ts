import type { Passage } from '../../core/contracts/documents.js';
import type { AnyPlugin } from '../../core/contracts/plugin.js';
import { builtIn } from '../built-in.js';
import { scoreTexts } from '../text/bm25.js';
import { headingOf } from '../text/passages.js';
import { countTerms, type TermCounts } from '../text/terms.js';

const termsByPassage = new WeakMap<Passage, TermCounts>();

function termsOf(passage: Passage): TermCounts {
  const terms = termsByPassage.get(passage) ?? countTerms(`${headingOf(passage)} ${passage.text}`);
  termsByPassage.set(passage, terms);
  return terms;
}

/** Each passage's BM25 score, where one document's passages are the whole collection. */
export function scorePassages(query: string, passages: readonly Passage[]): number[] {
  return scoreTexts(query, passages.map(termsOf));
}

export function bestPassageFor(query: string, passages: readonly Passage[]): number {
  const scores = scorePassages(query, passages);
  return scores.reduce((best, score, passage) => (score > scores[best] ? passage : best), 0);
}

export function bestPassage(): AnyPlugin {
  return builtIn({
    name: 'best-passage',
    kind: 'alignment',
    outputVersion: 1,
    description: 'The passage with the best BM25 score is primary; the earliest wins a tie.',
    apply(hooks) {
      hooks.alignment.tap('best-passage', ({ query, document }) => [
        bestPassageFor(query, document.passages),
      ]);
    },
  });
}
