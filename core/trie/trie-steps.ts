import type { TriePosition } from '../contracts/decoding.js';
import type { PrefixTree } from '../model/prefix-tree.js';
import { ROOT, tokensInto, type IdentifierTrie } from './trie.js';

/** Finds the decoder step that chooses at a place in the trie, growing a prefix tree as far as that takes. */
export class TrieSteps {
  private readonly steps: Map<number, number>;

  constructor(
    private readonly trie: IdentifierTrie,
    private readonly tree: PrefixTree,
    private readonly branchTokensOnly: boolean,
    firstStep = 0,
  ) {
    this.steps = new Map([[ROOT, firstStep]]);
  }

  atNode(node: number): number {
    if (!this.steps.has(node)) {
      const tokens = tokensInto(this.trie, node);
      const above = this.atNode(this.trie.node(node).parent);
      this.steps.set(node, this.tree.extend(above, this.branchTokensOnly ? tokens.slice(0, 1) : tokens));
    }
    return this.steps.get(node)!;
  }

  atPosition({ node, edge, offset }: TriePosition): number {
    return this.tree.extend(this.atNode(node), this.trie.node(node).edges[edge].tokens.slice(0, offset));
  }
}
