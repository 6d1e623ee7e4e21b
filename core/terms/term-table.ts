// A term table is one array of 32-bit words: the number of buckets and of documents, where each bucket's
// postings start, where each document's edges start and the last end, each document's number, and then those
// postings and edges.

/** Each token of a text gives two terms: itself, and the pair of it and the token before. */
export const TERMS_PER_TOKEN = 2;
export const HEADER_WORDS = 2;
/** A posting holds a weight in its high byte, above the document's place in the table. */
export const DOCUMENT_BITS = 24;
export const WEIGHT_UNIT = 1 / 16;
/** An edge is its node, its branch there, and the document's share of what lies below it. */
export const EDGE_WORDS = 3;
export const WHOLE_SHARE = 2 ** 31;

export type ReadWords = (start: number, end: number) => Uint32Array;

/** The bucket of each term, token by token. `buckets` is a power of two. */
export function termsOf(tokens: ArrayLike<number>, buckets: number): Uint32Array {
  const shift = Math.clz32(buckets) + 1;
  const mix = (value: number): number => Math.imul(value ^ (value >>> 15), 0x85ebca6b);
  const terms = new Uint32Array(TERMS_PER_TOKEN * tokens.length);
  for (let at = 0, before = 1; at < tokens.length; at++) {
    const own = mix(Math.imul(tokens[at] + 1, 0x9e3779b1));
    terms[2 * at] = own >>> shift;
    terms[2 * at + 1] = mix(own + Math.imul(before, 0xc2b2ae35)) >>> shift;
    before = own;
  }
  return terms;
}

/** Which documents of a trie hold a term, and which edges lead to them. */
export class TermTable {
  readonly buckets: number;
  /** By place in the table, each document's number. */
  readonly numbers: Uint32Array;

  constructor(private readonly read: ReadWords) {
    const [buckets, documents] = read(0, HEADER_WORDS);
    const start = HEADER_WORDS + buckets + documents + 1;
    this.buckets = buckets;
    this.numbers = read(start, start + documents);
  }

  static of(words: Uint32Array): TermTable {
    return new TermTable((start, end) => words.subarray(start, end));
  }

  postings(term: number): Uint32Array {
    return this.list(term);
  }

  /** Every edge on the way down to the subtrees that are the document's own. */
  edges(document: number): Uint32Array {
    return this.list(this.buckets + document);
  }

  private list(index: number): Uint32Array {
    const bounds = this.read(HEADER_WORDS + index, HEADER_WORDS + index + 2);
    return this.read(bounds[0], bounds[1]);
  }
}
