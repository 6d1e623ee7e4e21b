import type { TriePosition } from '../contracts/decoding.js';
import type { ModelSettings } from '../contracts/settings.js';
import { batches } from '../batches.js';
import type { T5Config } from '../model/t5/config.js';
import { T5Session, type T5Part } from '../model/t5/session.js';
import type { Runnable } from '../runtime/program.js';
import { rowOf } from '../runtime/tensors.js';
import type { Matches } from '../terms/matcher.js';
import { TrieSteps } from '../trie/trie-steps.js';
import type { IdentifierTrie } from '../trie/trie.js';
import { ChildrenHead, STEPS_PER_HEAD } from './children-head.js';

export interface ScoringModel {
  config: T5Config;
  model: ModelSettings;
  run: Record<T5Part, Runnable>;
  /** The vector of the edge that leads to a node, if the model has edge vectors. */
  edgeVector?: (node: number) => Float32Array;
  /** If the model has term weights. */
  match?: (query: number[], isLive?: (document: number) => boolean) => Matches;
}

/** The model's log-probabilities in the trie, for one query. No decoder step runs twice. */
export class QueryScorer {
  private readonly steps: TrieSteps;
  private readonly children = new Map<number, Float32Array>();

  private constructor(
    private readonly scoring: ScoringModel,
    private readonly trie: IdentifierTrie,
    private readonly session: T5Session,
    private readonly head: ChildrenHead,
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
    isLive?: (document: number) => boolean,
  ): Promise<QueryScorer[]> {
    const session = await T5Session.start(scoring.config, scoring.run, ...queries);
    const head = new ChildrenHead(scoring, trie, session);
    return queries.map(
      (query, input) => new QueryScorer(scoring, trie, session, head, input, scoring.match?.(query, isLive)),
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
    const { input, matches } = this;
    if (nodes.length === 0) return;
    const scores = await this.head.score(
      nodes.map((node) => ({ node, step: this.steps.atNode(node), input, matches })),
    );
    nodes.forEach((node, at) => this.children.set(node, scores[at]));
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
    for (const chunk of batches(askedAt.keys(), STEPS_PER_HEAD)) {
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
