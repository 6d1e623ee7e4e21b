import { integers, MASKED, wholeZeros, zeros, type Feeds } from '../runtime/tensors.js';
import type { EdgeColumns } from '../trie/edge-columns.js';
import { CANDIDATES, type Lead, type Matches } from './matcher.js';
import { TERMS_PER_TOKEN } from './term-table.js';

/** A query in one pass of the head. */
export interface PlacedQuery {
  matches?: Matches;
  /** Where its tokens start among the encoder's. */
  firstToken: number;
  /** The row of the logits that chooses at each node. */
  rows: Iterable<[node: number, row: number]>;
}

/** Each query has one more candidate, the last, which matches nothing. */
const SLOTS = CANDIDATES + 1;

/** The inputs of `withTermBonus`. */
export function termFeeds(queries: PlacedQuery[], columns: EdgeColumns): Feeds {
  const terms = Math.max(1, ...queries.map(({ matches }) => matches?.terms ?? 0));
  const termPlaces = wholeZeros([queries.length, terms]);
  const termMatches = zeros([queries.length, SLOTS, terms]);
  // A cell with no leads gains nothing, and keeps the tensors from being empty.
  const cells: { cell: number; query: number; leads: Lead[] }[] = [{ cell: 0, query: 0, leads: [] }];
  queries.forEach(({ matches, firstToken, rows }, query) => {
    if (!matches) return;
    const { weights, terms: own } = matches;
    for (let term = 0; term < own; term++)
      termPlaces.data[query * terms + term] = firstToken * TERMS_PER_TOKEN + term;
    for (let at = 0, slot = query * SLOTS; at < weights.length; at += own, slot++)
      termMatches.data.set(weights.subarray(at, at + own), slot * terms);
    for (const [node, row] of rows) {
      for (const [branch, leads] of matches.leads.get(node) ?? [])
        cells.push({ cell: row * columns.children.length + columns.of(node, branch), query, leads });
    }
  });

  const width = 1 + cells.reduce((most, { leads }) => Math.max(most, leads.length), 0);
  const [termLeads, termShares] = [wholeZeros([cells.length, width]), zeros([cells.length, width])];
  termShares.data.fill(MASKED);
  cells.forEach(({ query, leads }, at) => {
    [...leads, { candidate: CANDIDATES, logShare: 0 }].forEach(({ candidate, logShare }, lead) => {
      termLeads.data[at * width + lead] = query * SLOTS + candidate;
      termShares.data[at * width + lead] = logShare;
    });
  });
  return {
    termPlaces,
    termMatches,
    termLeads,
    termShares,
    termCells: integers(cells.map(({ cell }) => cell)),
  };
}
