/** @typedef {{ passages: number, holders: [string, number][] }} TermCounts */

const MOST_TERMS = 50_000;
const QUERY_WORDS = 8;

/** @type {WeakMap<TermCounts, Map<string, number>>} */
const lookups = new WeakMap();

/**
 * Counts the passages that hold each term. Rare terms are left out, which keeps the index's copy small.
 * @param {AsyncIterable<import('pdmr-engine').SegmentedDocument>} corpus
 * @returns {Promise<TermCounts>}
 */
export async function countTerms(corpus) {
  const holders = new Map();
  let passages = 0;
  for await (const document of corpus) {
    for (const { text } of document.passages) {
      passages += 1;
      for (const term of new Set(termsOf(text))) holders.set(term, (holders.get(term) ?? 0) + 1);
    }
  }
  const common = [...holders].filter(([, count]) => count > 1).sort(byValue);
  return { passages, holders: common.slice(0, MOST_TERMS) };
}

/**
 * The passage's terms with the highest tf-idf.
 * @param {string} text
 * @param {TermCounts} counts
 * @param {number} howMany
 */
export function keywordsOf(text, counts, howMany) {
  const best = [...termWeights(text, counts)].sort(byValue).slice(0, howMany);
  return best.map(([term]) => term).join(' ');
}

/**
 * The run of words with the highest tf-idf, which stands in for a query.
 * @param {string} text
 * @param {TermCounts} counts
 */
export function pseudoQueryOf(text, counts) {
  const terms = termsOf(text);
  const weights = termWeights(text, counts);
  let best = { run: terms.slice(0, QUERY_WORDS), weight: 0 };
  for (let start = 0; start + QUERY_WORDS <= terms.length; start++) {
    const run = terms.slice(start, start + QUERY_WORDS);
    const weight = [...new Set(run)].reduce((sum, term) => sum + (weights.get(term) ?? 0), 0);
    if (weight > best.weight) best = { run, weight };
  }
  return best.run.join(' ');
}

/**
 * @param {string} text
 * @param {TermCounts} counts
 */
function termWeights(text, counts) {
  const holders = lookups.get(counts) ?? new Map(counts.holders);
  lookups.set(counts, holders);
  /** @type {Map<string, number>} */
  const weights = new Map();
  for (const term of termsOf(text)) {
    const rarity = Math.log((counts.passages + 1) / (holders.get(term) ?? 1));
    weights.set(term, (weights.get(term) ?? 0) + rarity);
  }
  return weights;
}

/** @param {string} text */
function termsOf(text) {
  return text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

/**
 * Highest first. Ties go by term, so the order of the corpus does not matter.
 * @param {[string, number]} a
 * @param {[string, number]} b
 */
function byValue(a, b) {
  return b[1] - a[1] || (a[0] < b[0] ? -1 : 1);
}
