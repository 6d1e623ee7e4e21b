import { integers, type Feeds } from '../runtime/tensors.js';
import type { IdentifierTrie } from './trie.js';

/** The edges out of some nodes, side by side as the columns of one matrix of logits. */
export class EdgeColumns {
  /** The node that each column's edge leads to. */
  readonly children: number[] = [];
  private readonly nodes: number[] = [];
  private readonly tokens: number[] = [];
  private readonly firstColumns = new Map<number, number>();

  constructor(private readonly trie: IdentifierTrie) {}

  /** The column of a node's first edge. Its others follow. */
  of(node: number): number {
    if (!this.firstColumns.has(node)) {
      this.firstColumns.set(node, this.children.length);
      for (const edge of this.trie.node(node).edges) {
        this.children.push(edge.node);
        this.nodes.push(node);
        this.tokens.push(edge.tokens[0]);
      }
    }
    return this.firstColumns.get(node)!;
  }

  feeds(): Feeds {
    return { edgeNodes: integers(this.nodes), edgeTokens: integers(this.tokens) };
  }
}
