import { LRUCache } from 'lru-cache';
import type { Files, RowReader, View } from '../../storage/index.js';
import { TrieReader } from '../../storage/trie.js';
import { decodeGraphs } from '../model/graph-bundle.js';
import type { T5Part } from '../model/t5/session.js';
import { Tokenizer } from '../model/tokenizer.js';
import type { Device, LoadedGraphs, Placements } from '../runtime/device.js';
import { TermMatcher } from '../terms/matcher.js';
import { wordsIn } from '../terms/table-file.js';
import { TermTable } from '../terms/term-table.js';
import type { Checkpoint } from '../training/checkpoint.js';
import type { IdentifierTrie } from '../trie/trie.js';
import { decodeEdgeRow } from './edge-rows.js';
import { QueryScorer, type ScoringModel } from './query-scorer.js';
import { queryTokens } from './query-tokens.js';

const CACHED_EDGE_ROWS = 100_000;
const SHORT_PASSES: Placements<T5Part> = { encoder: 'any', decoder: 'any', head: 'here' };

type RowFiles = Partial<Record<'edges' | 'terms', RowReader>>;

/** A checkpoint, loaded to answer queries. It needs neither the backbone's files nor TensorFlow.js. */
export class TrainedModel {
  /** Whether one of its files of rows has failed a read. */
  isDamaged = false;
  private readonly reader: TrieReader;
  private readonly edgeRows = new LRUCache<number, Uint8Array>({
    max: CACHED_EDGE_ROWS,
    memoMethod: (node) => this.read('edges', node),
  });
  private scoring: ScoringModel | undefined;

  private constructor(
    readonly checkpoint: Checkpoint,
    readonly tokenizer: Tokenizer,
    private readonly graphs: LoadedGraphs<T5Part>,
    private readonly rows: RowFiles,
  ) {
    this.reader = new TrieReader(checkpoint.trie);
  }

  /** It takes hold of its files at once, so call it inside the read that named them, and await it outside. */
  static async load(checkpoint: Checkpoint, files: Files, device: Device): Promise<TrainedModel> {
    const rows: RowFiles = {};
    try {
      for (const name of ['edges', 'terms'] as const)
        if (checkpoint.files[name]) rows[name] = files.openRows(checkpoint.files[name]);
      const [graphs, tokenizer] = await Promise.all([
        files.read(checkpoint.files.graphs),
        files.read(checkpoint.files.tokenizer).then((json) => new Tokenizer(json.toString())),
      ]);
      const loaded = await device.load<T5Part>(
        decodeGraphs(graphs),
        checkpoint.model.branchTokensOnly ? SHORT_PASSES : {},
      );
      return new TrainedModel(checkpoint, tokenizer, loaded, rows);
    } catch (error) {
      for (const file of Object.values(rows)) file.close();
      throw error;
    }
  }

  trie(view: View): IdentifierTrie {
    return {
      mostRoutes: this.checkpoint.trie.mostRoutes,
      node: (id) => this.reader.node(view, id),
      leavesOf: (document) => this.reader.leavesOf(view, document),
    };
  }

  /** Documents that fail `isLive` get no term matches, so that they crowd out no others. */
  async scorers(
    trie: IdentifierTrie,
    queries: readonly string[],
    isLive?: (document: number) => boolean,
  ): Promise<QueryScorer[]> {
    const { config, model } = this.checkpoint;
    const tokens = await queryTokens(queries, { config, model, tokenizer: this.tokenizer });
    return QueryScorer.start((this.scoring ??= this.prepareScoring()), trie, tokens, isLive);
  }

  async close(): Promise<void> {
    for (const file of Object.values(this.rows)) file.close();
    await this.graphs.close();
  }

  private prepareScoring(): ScoringModel {
    const { config, model } = this.checkpoint;
    const terms =
      this.rows.terms && new TermMatcher(new TermTable(wordsIn((row) => this.read('terms', row))));
    return {
      config,
      model,
      run: this.graphs.run,
      edgeVector: this.rows.edges && ((node) => decodeEdgeRow(this.edgeRows.memo(node))),
      match: terms && ((query, isLive) => terms.match(query, isLive)),
    };
  }

  private read(file: keyof RowFiles, row: number): Uint8Array {
    try {
      return this.rows[file]!.read(row);
    } catch (error) {
      this.isDamaged = true;
      throw error;
    }
  }
}
