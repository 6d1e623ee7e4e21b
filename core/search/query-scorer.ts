import type { TriePosition } from '../contracts/decoding.js';
import type { ModelSettings } from '../contracts/settings.js';
import type { T5Config } from '../model/t5/config.js';
import { T5Session, type T5Part } from '../model/t5/session.js';
import type { Runnable } from '../runtime/program.js';
import { integers, rowOf, stackRows } from '../runtime/tensors.js';
import type { Matches } from '../terms/matcher.js';
import { termFeeds } from '../terms/term-feeds.js';
import { EdgeColumns } from '../trie/edge-columns.js';
import { TrieSteps } from '../trie/trie-steps.js';
import type { IdentifierTrie } from '../trie/trie.js';

export interface ScoringModel {
  config: T5Config;
  model: ModelSettings;
  run: Record<T5Part, Runnable>;
  /** The vector of the edge that leads to a node, if the model has edge vectors. */
  edgeVector?: (node: number) => Float32Array;
  /** If the model has term weights. */
  match?: (query: number[]) => Matches;
}

/** Bounds the [steps, choices] matrix of one call of the head. */
const STEPS_PER_HEAD = 64;

function chunks<Item>(items: readonly Item[]): Item[][] {
  const count = Math.ceil(items.length / STEPS_PER_HEAD);
  return Array.from({ length: count }, (_, index) =>
    items.slice(index * STEPS_PER_HEAD, (index + 1) * STEPS_PER_HEAD),
  );
}

/** The model's log-probabilities in the trie, for one query. No decoder step runs twice. */
export class QueryScorer {
  private readonly steps: TrieSteps;
  private readonly children = new Map<number, Float32Array>();

  private constructor(
    private readonly scoring: ScoringModel,
    private readonly trie: IdentifierTrie,
    private readonly session: T5Session,
    /** Which of the session's inputs it is. */
    private readonly input: number,
    private readonly matches?: Matches,
  ) {
    this.steps = new TrieSteps(trie, session.tree, scoring.model.branchTokensOnly, input);
  }

  /** One for each query. They share passes through the model when they are used at the same time. */
  static async start(
    scoring: ScoringModel,
    trie: IdentifierTrie,
    queries: number[][],
  ): Promise<QueryScorer[]> {
    const session = await T5Session.start(scoring.config, scoring.run, ...queries);
    return queries.map(
      (query, input) => new QueryScorer(scoring, trie, session, input, scoring.match?.(query)),
    );
  }

  get normalised(): boolean {
    return this.scoring.model.softmax === 'children';
  }

  readonly scoreChildren = async (nodes: readonly number[]): Promise<Float32Array[]> => {
    const missing = [...new Set(nodes)].filter((node) => !this.children.has(node));
    // Growing the tree first lets one decoder pass serve every chunk.
    for (const node of missing) this.steps.atNode(node);
    await (this.normalised ? this.scoreAmongChildren(missing) : this.scoreFirstTokens(missing));
    return nodes.map((node) => this.children.get(node)!);
  };

  readonly scoreTokens = async (positions: readonly TriePosition[]): Promise<Float32Array> => {
    if (!this.normalised) return this.scoreInVocabulary(positions);
    await this.scoreChildren(positions.filter(({ offset }) => offset === 0).map(({ node }) => node));
    return Float32Array.from(positions, ({ node, edge, offset }) =>
      offset === 0 ? this.children.get(node)![edge] : 0,
    );
  };

  private async scoreAmongChildren(nodes: number[]): Promise<void> {
    const { edgeVector, config } = this.scoring;
    const { matches } = this;
    for (const chunk of chunks(nodes)) {
      const columns = new EdgeColumns(this.trie);
      const starts = chunk.map((node) => columns.of(node));
      const feeds = { ...columns.feeds(), stepNodes: integers(chunk) };
      if (edgeVector)
        Object.assign(feeds, { edgeVectors: stackRows(columns.children.map(edgeVector), config.width) });
      if (matches) {
        const rows = chunk.map((node, row): [number, number] => [node, row]);
        Object.assign(
          feeds,
          termFeeds([{ matches, firstToken: this.session.spans[this.input][0], rows }], columns),
        );
      }
      const logProbs = await this.session.logProbs(
        chunk.map((node) => this.steps.atNode(node)),
        feeds,
      );
      chunk.forEach((node, row) =>
        this.children.set(node, rowOf(logProbs, row).slice(starts[row], starts[row + 1])),
      );
    }
  }

  private async scoreFirstTokens(nodes: number[]): Promise<void> {
    const positions = nodes.flatMap((node) =>
      this.trie.node(node).edges.map((_, edge) => ({ node, edge, offset: 0 })),
    );
    const logProbs = await this.scoreInVocabulary(positions);
    let start = 0;
    for (const node of nodes)
      this.children.set(node, logProbs.slice(start, (start += this.trie.node(node).edges.length)));
  }

  private async scoreInVocabulary(positions: readonly TriePosition[]): Promise<Float32Array> {
    const askedAt = new Map<number, number[]>();
    positions.forEach((position, index) => {
      const step = this.steps.atPosition(position);
      if (!askedAt.has(step)) askedAt.set(step, []);
      askedAt.get(step)!.push(index);
    });
    const scores = new Float32Array(positions.length);
    for (const chunk of chunks([...askedAt.keys()])) {
      const logProbs = await this.session.logProbs(chunk);
      chunk.forEach((step, row) => {
        const ofToken = rowOf(logProbs, row);
        for (const index of askedAt.get(step)!) {
          const { node, edge, offset } = positions[index];
          scores[index] = ofToken[this.trie.node(node).edges[edge].tokens[offset]];
        }
      });
    }
    return scores;
  }
}
