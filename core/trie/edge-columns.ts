import { integers, type Feeds } from '../runtime/tensors.js';
import type { IdentifierTrie } from './trie.js';

/** Some branches of a node, each with the log of how many it stands for. */
export type Sample = Map<number, number>;

/** The edges out of some nodes, side by side as the columns of one matrix of logits. */
export class EdgeColumns {
  /** The node that each column's edge leads to. */
  readonly children: number[] = [];
  readonly logCounts: number[] = [];
  private readonly nodes: number[] = [];
  private readonly tokens: number[] = [];
  private readonly firstColumns = new Map<number, number>();
  /** For a node with a sample, how far after its first column each branch lies. */
  private readonly places = new Map<number, Map<number, number>>();

  /** A node with a sample has only those edges. */
  constructor(
    private readonly trie: IdentifierTrie,
    private readonly samples = new Map<number, Sample>(),
  ) {}

  /** Adds the node's edges if they are new. Without a sample, they are in the order of their branches. */
  of(node: number, branch = 0): number {
    if (!this.firstColumns.has(node)) this.add(node);
    return this.firstColumns.get(node)! + (this.places.get(node)?.get(branch) ?? branch);
  }

  feeds(): Feeds {
    return { edgeNodes: integers(this.nodes), edgeTokens: integers(this.tokens) };
  }

  private add(node: number): void {
    const [{ edges }, sample] = [this.trie.node(node), this.samples.get(node)];
    this.firstColumns.set(node, this.children.length);
    if (sample) this.places.set(node, new Map(Array.from(sample.keys(), (branch, place) => [branch, place])));
    for (const branch of (sample ?? edges).keys()) {
      this.children.push(edges[branch].node);
      this.logCounts.push(sample?.get(branch) ?? 0);
      this.nodes.push(node);
      this.tokens.push(edges[branch].tokens[0]);
    }
  }
}
