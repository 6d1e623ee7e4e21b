import { countTerms, type TermCounts } from './terms.js';

const K1 = 1.5;
const B = 0.75;

/** As in Lucene: never negative. */
export function inverseFrequency(matching: number, total: number): number {
  return Math.log(1 + (total - matching + 0.5) / (matching + 0.5));
}

export function saturation(count: number, length: number, meanLength: number): number {
  return count / (count + K1 * (1 - B + (B * length) / (meanLength || 1)));
}

/** The BM25 score of each text, where these texts are the whole collection. */
export function scoreTexts(query: string, texts: readonly TermCounts[]): number[] {
  const meanLength = texts.reduce((sum, { length }) => sum + length, 0) / texts.length;
  const scores = texts.map(() => 0);
  for (const [term, repeats] of countTerms(query).counts) {
    const weight =
      repeats * inverseFrequency(texts.filter(({ counts }) => counts.has(term)).length, texts.length);
    texts.forEach(({ counts, length }, i) => {
      scores[i] += weight * saturation(counts.get(term) ?? 0, length, meanLength);
    });
  }
  return scores;
}
