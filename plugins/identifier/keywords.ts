import type { Passage } from '../../core/contracts/documents.js';
import type { Plugin } from '../../core/contracts/plugin.js';
import type { SegmentedDocument } from '../../core/contracts/stages.js';
import { builtIn } from '../built-in.js';
import { inverseFrequency } from '../text/bm25.js';
import { headingOf } from '../text/passages.js';
import { contentWords, stemOf } from '../text/terms.js';
import { documentName, tokenLimit } from './parts.js';

interface KeywordOptions {
  count: number;
  maxTokens: number;
  vocabulary: number;
}

/** How many passages there are, and how many hold each of the commonest terms. Other terms count as rare. */
type Frequencies = { passages: number; terms: [term: string, passages: number][] };

/** Counting holds this many times the terms that it will keep, so that few common ones are dropped early. */
const HEADROOM = 10;
const WORD_LIKE = /\p{L}./u;

function wordsOf(passage: Passage): string[] {
  return contentWords(`${headingOf(passage)} ${passage.text}`).filter((word) => WORD_LIKE.test(word));
}

function commonest(counts: Map<string, number>, limit: number): [string, number][] {
  return [...counts].sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1)).slice(0, limit);
}

async function countFrequencies(
  corpus: AsyncIterable<SegmentedDocument>,
  limit: number,
): Promise<Frequencies> {
  let counts = new Map<string, number>();
  let passages = 0;
  for await (const document of corpus) {
    for (const passage of document.passages) {
      passages++;
      for (const term of new Set(wordsOf(passage).map(stemOf))) counts.set(term, (counts.get(term) ?? 0) + 1);
      if (counts.size > HEADROOM * limit) counts = new Map(commonest(counts, (HEADROOM * limit) / 2));
    }
  }
  return { passages, terms: commonest(counts, limit).filter(([, count]) => count > 1) };
}

/** The words with the highest tf-idf, best first, each as it first appears. */
function distinctiveWords(passage: Passage, rarity: (term: string) => number, count: number): string[] {
  const byTerm = new Map<string, { word: string; score: number }>();
  for (const word of wordsOf(passage)) {
    const term = stemOf(word);
    const entry = byTerm.get(term) ?? { word, score: 0 };
    entry.score += rarity(term);
    byTerm.set(term, entry);
  }
  const ranked = [...byTerm.values()].sort((a, b) => b.score - a.score);
  return ranked.slice(0, count).map(({ word }) => word);
}

export function keywords(): Plugin<KeywordOptions> {
  return builtIn<KeywordOptions>({
    name: 'keywords',
    kind: 'identifier',
    outputVersion: 1,
    description: "A passage's most distinctive terms, by tf-idf.",
    options: {
      count: { description: 'How many terms.', default: 4, integer: true, min: 1, max: 32 },
      maxTokens: tokenLimit('the terms', 12),
      vocabulary: {
        description: 'How many common terms have their frequency kept.',
        default: 30_000,
        integer: true,
        min: 1,
        max: 1_000_000,
      },
    },
    apply(hooks, { count, maxTokens, vocabulary }) {
      const tables = new WeakMap<Frequencies, Map<string, number>>();
      hooks.identifierFit.tapPromise('keywords', (corpus) => countFrequencies(corpus, vocabulary));
      hooks.identifier.tap('keywords', ({ document, state }) => {
        const frequencies = state as Frequencies;
        const table = tables.get(frequencies) ?? new Map(frequencies.terms);
        tables.set(frequencies, table);
        const rarity = (term: string): number =>
          inverseFrequency(table.get(term) ?? 1, frequencies.passages || 1);
        return document.passages.map((passage) => {
          const text = distinctiveWords(passage, rarity, count).join(' ') || documentName(document);
          return [[{ text, maxTokens }]];
        });
      });
    },
  });
}
