import { LRUCache } from 'lru-cache';
import { allEnded, coalesced } from '../concurrency.js';
import { batches } from '../batches.js';
import { getOrAdd } from '../maps.js';
import type { T5Session } from '../model/t5/session.js';
import { integers, rowOf, stackRows, type Feeds } from '../runtime/tensors.js';
import type { Matches } from '../terms/matcher.js';
import { termFeeds } from '../terms/term-feeds.js';
import { EdgeColumns } from '../trie/edge-columns.js';
import type { IdentifierTrie } from '../trie/trie.js';
import type { ScoringModel } from './query-scorer.js';

/** Bounds the [steps, choices] matrix of one call of the head. */
export const STEPS_PER_HEAD = 64;
/** A node with this many children gets a call of its own, so that no other step meets its columns. */
const WIDE = 128;
const CACHED_COLUMNS = 32_768;

/** One query at one node. */
export interface Choosing {
  node: number;
  step: number;
  /** Which of the session's inputs it is. */
  input: number;
  matches?: Matches;
}

interface Columns {
  columns: EdgeColumns;
  feeds: Feeds;
}

const wideColumns = new WeakMap<ScoringModel, LRUCache<number, Columns>>();

/** Scores the children of nodes for a session's queries. Those that ask at the same time share calls of the head. */
export class ChildrenHead {
  constructor(
    private readonly scoring: ScoringModel,
    private readonly trie: IdentifierTrie,
    private readonly session: T5Session,
  ) {}

  /** For each, the log-probabilities of the node's edges. */
  readonly score = coalesced(async (asked: Choosing[]) => {
    const groups = new Map<number | 'narrow', Choosing[]>();
    for (const choosing of asked) {
      const key = this.trie.node(choosing.node).edges.length < WIDE ? 'narrow' : choosing.node;
      getOrAdd(groups, key, () => []).push(choosing);
    }
    const scores = new Map<Choosing, Float32Array>();
    const calls = [...groups].flatMap(([key, group]) =>
      Array.from(batches(group, STEPS_PER_HEAD), (rows) => ({ key, rows })),
    );
    await allEnded(
      calls.map(async ({ key, rows }) => {
        const columns = key === 'narrow' ? this.columnsOf(rows.map(({ node }) => node)) : this.ofWide(key);
        (await this.call(rows, columns)).forEach((logProbs, row) => scores.set(rows[row], logProbs));
      }),
    );
    return asked.map((choosing) => scores.get(choosing)!);
  });

  private async call(rows: Choosing[], { columns, feeds }: Columns): Promise<Float32Array[]> {
    const all = { ...feeds, stepNodes: integers(rows.map(({ node }) => node)) };
    if (this.scoring.match) {
      const queries = [...new Map(rows.map(({ input, matches }) => [input, matches]))].map(
        ([own, matches]) => ({
          matches,
          firstToken: this.session.spans[own][0],
          rows: rows.flatMap(({ input, node }, row): [number, number][] =>
            input === own ? [[node, row]] : [],
          ),
        }),
      );
      Object.assign(all, termFeeds(queries, columns));
    }
    const logProbs = await this.session.logProbs(
      rows.map(({ step }) => step),
      all,
    );
    return rows.map(({ node }, row) =>
      rowOf(logProbs, row).slice(columns.of(node), columns.of(node) + this.trie.node(node).edges.length),
    );
  }

  private columnsOf(nodes: number[]): Columns {
    const { edgeVector, config } = this.scoring;
    const columns = new EdgeColumns(this.trie);
    for (const node of nodes) columns.of(node);
    const feeds = columns.feeds();
    if (edgeVector) feeds.edgeVectors = stackRows(columns.children.map(edgeVector), config.width);
    return { columns, feeds };
  }

  /** Nearly every query passes the same few wide nodes, so their columns are kept. */
  private ofWide(node: number): Columns {
    const sizeCalculation = ({ columns }: Columns): number => columns.children.length;
    const cache = getOrAdd(
      wideColumns,
      this.scoring,
      () => new LRUCache({ maxSize: CACHED_COLUMNS, sizeCalculation }),
    );
    const columns = cache.get(node) ?? this.columnsOf([node]);
    cache.set(node, columns);
    return columns;
  }
}
