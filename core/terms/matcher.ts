import { PAIR_WEIGHT } from '../model/t5/term-weights.js';
import { topIndices } from '../top.js';
import {
  DOCUMENT_BITS,
  EDGE_WORDS,
  TERMS_PER_TOKEN,
  termsOf,
  WEIGHT_UNIT,
  WHOLE_SHARE,
  type TermTable,
} from './term-table.js';

/** So many documents, those that match best at even term weights, get a bonus. */
export const CANDIDATES = 24;
/** The next best stand for all the others, so a candidate gains only what it has over them. */
const BACKGROUND = 16;
const DOCUMENT_MASK = 2 ** DOCUMENT_BITS - 1;

export interface Lead {
  candidate: number;
  logShare: number;
}

/** What a term table holds for one query. */
export interface Matches {
  terms: number;
  /** [candidates, terms]: each term's weight in each candidate. */
  weights: Float32Array;
  /** By node, then by branch: the candidates below that edge. */
  leads: Map<number, Map<number, Lead[]>>;
}

export class TermMatcher {
  /** By document, and all zeros between queries. */
  private readonly totals: Float32Array;
  private readonly ranks: Uint8Array;

  constructor(private readonly table: TermTable) {
    this.totals = new Float32Array(table.numbers.length);
    this.ranks = new Uint8Array(table.numbers.length);
  }

  /** `query` ends in the end token, which matches nothing. */
  match(query: readonly number[], isLive: (document: number) => boolean = () => true): Matches {
    const { table, ranks } = this;
    const lists = Array.from(termsOf(query.slice(0, -1), table.buckets), (term) => table.postings(term));
    const best = this.bestDocuments(lists, isLive);
    const candidates = best.slice(0, CANDIDATES);
    const weights = new Float32Array(candidates.length * lists.length);
    best.forEach((document, rank) => (ranks[document] = rank + 1));
    lists.forEach((postings, term) => {
      let background = 0;
      for (let i = 0; i < postings.length; i++) {
        const rank = ranks[postings[i] & DOCUMENT_MASK];
        if (rank === 0) continue;
        const weight = (postings[i] >>> DOCUMENT_BITS) * WEIGHT_UNIT;
        if (rank > CANDIDATES) background += weight / BACKGROUND;
        else weights[(rank - 1) * lists.length + term] = weight;
      }
      for (let at = term; at < weights.length; at += lists.length) weights[at] -= background;
    });
    for (const document of best) ranks[document] = 0;
    return { terms: lists.length, weights, leads: this.leadsTo(candidates) };
  }

  private bestDocuments(lists: Uint32Array[], isLive: (document: number) => boolean): number[] {
    const { totals, table } = this;
    const met: number[] = [];
    lists.forEach((postings, term) => {
      const weight = term % TERMS_PER_TOKEN === 0 ? 1 : PAIR_WEIGHT;
      for (let i = 0; i < postings.length; i++) {
        const document = postings[i] & DOCUMENT_MASK;
        if (totals[document] === 0) met.push(document);
        totals[document] += weight * (postings[i] >>> DOCUMENT_BITS);
      }
    });
    const scores = new Float32Array(met.length);
    for (let at = 0; at < met.length; at++) {
      if (isLive(table.numbers[met[at]])) scores[at] = totals[met[at]];
      totals[met[at]] = 0;
    }
    return topIndices(scores, CANDIDATES + BACKGROUND).flatMap((at) => (scores[at] > 0 ? met[at] : []));
  }

  private leadsTo(candidates: number[]): Matches['leads'] {
    const leads: Matches['leads'] = new Map();
    candidates.forEach((document, candidate) => {
      const edges = this.table.edges(document);
      for (let at = 0; at < edges.length; at += EDGE_WORDS) {
        const [node, branch, share] = [edges[at], edges[at + 1], edges[at + 2]];
        if (!leads.has(node)) leads.set(node, new Map());
        const branches = leads.get(node)!;
        if (!branches.has(branch)) branches.set(branch, []);
        branches.get(branch)!.push({ candidate, logShare: Math.log(share / WHOLE_SHARE) });
      }
    });
    return leads;
  }
}
