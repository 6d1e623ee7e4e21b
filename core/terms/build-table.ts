import type { TrieContent } from '../../storage/trie.js';
import { forEachInTurns } from '../concurrency.js';
import { ROOT, topOf } from '../trie/trie.js';
import { DOCUMENT_BITS, HEADER_WORDS, termsOf, WEIGHT_UNIT, WHOLE_SHARE } from './term-table.js';

/** A term keeps the documents where it weighs most, so a query's cost does not grow with the corpus. */
const MOST_POSTINGS = 1024;
const BUCKET_BITS = { fewest: 10, most: 24 };
const [K1, B] = [1.2, 0.75];

/** A document's texts, as tokens. */
type Texts = Uint32Array[];

const lengthOf = (parts: readonly { length: number }[]): number =>
  parts.reduce((sum, { length }) => sum + length, 0);

/** Visits each distinct term of each document. */
function forEachTerm(
  corpus: Texts[],
  buckets: number,
  signal: AbortSignal | undefined,
  visit: (document: number, term: number, count: number) => void,
): Promise<void> {
  const counts = new Uint8ClampedArray(buckets);
  return forEachInTurns(corpus, signal, (texts, document) => {
    const distinct: number[] = [];
    for (const tokens of texts) {
      const terms = termsOf(tokens, buckets);
      for (let i = 0; i < terms.length; i++) if (counts[terms[i]]++ === 0) distinct.push(terms[i]);
    }
    for (const term of distinct) {
      visit(document, term, counts[term]);
      counts[term] = 0;
    }
  });
}

/** For each document, the edges above its own subtrees. It counts as one, split evenly among those subtrees. */
function edgesOf(numbers: number[], { nodes, leaves }: TrieContent): number[][] {
  const below = new Float64Array(nodes.length);
  const owned = numbers.map((number) => {
    const tops = new Set(leaves[number]?.map((leaf) => topOf(nodes, leaf)));
    const own = new Map<number, number>();
    for (const top of tops) {
      for (let node = top; node !== ROOT; node = nodes[node].parent) {
        own.set(node, (own.get(node) ?? 0) + 1 / tops.size);
        below[node] += 1 / tops.size;
      }
    }
    return own;
  });
  return owned.map((own) =>
    [...own].flatMap(([node, part]) => [
      nodes[node].parent,
      nodes[node].branch,
      Math.ceil((part / below[node]) * WHOLE_SHARE),
    ]),
  );
}

/** Fills `words` from `start` with each term's postings, weighted as in BM25. Returns where they end. */
async function writePostings(
  words: Uint32Array,
  start: number,
  corpus: Texts[],
  holders: Uint32Array,
  signal?: AbortSignal,
): Promise<number> {
  const buckets = holders.length;
  const next = words.subarray(HEADER_WORDS, HEADER_WORDS + buckets);
  for (let term = 0, at = start; term < buckets; at += holders[term++]) next[term] = at;

  const meanLength = lengthOf(corpus.flat()) / corpus.length;
  const halfway = corpus.map((texts) => K1 * (1 - B + (B * lengthOf(texts)) / meanLength));
  const rarity = Float32Array.from(
    { length: corpus.length + 1 },
    (_, count) => Math.log((corpus.length + 1) / (count + 0.5)) / WEIGHT_UNIT,
  );
  await forEachTerm(corpus, buckets, signal, (document, term, count) => {
    const weight = Math.min(255, Math.ceil((rarity[holders[term]] * count) / (count + halfway[document])));
    words[next[term]++] = (weight << DOCUMENT_BITS) | document;
  });

  let end = start;
  for (let term = 0; term < buckets; term++) {
    const [last, count] = [next[term], holders[term]];
    if (count > MOST_POSTINGS) words.subarray(last - count, last).sort();
    next[term] = end;
    for (let at = last - Math.min(count, MOST_POSTINGS); at < last;) words[end++] = words[at++];
  }
  return end;
}

/** The words of a term table of the documents with these numbers and texts. */
export async function buildTermTable(
  numbers: number[],
  corpus: Texts[],
  trie: TrieContent,
  signal?: AbortSignal,
): Promise<Uint32Array> {
  const wanted = Math.ceil(Math.log2(lengthOf(corpus.flat())));
  const buckets = 2 ** Math.max(BUCKET_BITS.fewest, Math.min(BUCKET_BITS.most, wanted));
  const holders = new Uint32Array(buckets);
  await forEachTerm(corpus, buckets, signal, (_, term) => holders[term]++);
  const edges = edgesOf(numbers, trie);

  const afterStarts = HEADER_WORDS + buckets + numbers.length + 1;
  const start = afterStarts + numbers.length;
  const words = new Uint32Array(start + holders.reduce((sum, count) => sum + count) + lengthOf(edges));
  words.set([buckets, numbers.length]);
  words.set(numbers, afterStarts);
  let end = await writePostings(words, start, corpus, holders, signal);
  edges.forEach((own, document) => {
    words[HEADER_WORDS + buckets + document] = end;
    words.set(own, end);
    end += own.length;
  });
  words[afterStarts - 1] = end;
  return words.subarray(0, end);
}
