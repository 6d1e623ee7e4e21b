import type { DecodingRequest, TriePosition } from '../../core/contracts/decoding.js';
import { aggregated, ROOT } from './ranking.js';

/** What is known so far of the log-probabilities of trie nodes, for one query. */
export class PathScores {
  private readonly exact = new Map([[ROOT, 0]]);
  /** Counts only the first token of the edge into a node. */
  private readonly upper = new Map<number, number>();
  private readonly expanded = new Set<number>();
  private readonly ends = new Map<number, number[]>();

  constructor(private readonly request: DecodingRequest) {}

  /** No identifier below the node is likelier than this, nor are all of them together. */
  bound(node: number): number {
    return this.exact.get(node) ?? this.upper.get(node)!;
  }

  isExact(document: number): boolean {
    return this.endsOf(document).every((node) => this.exact.has(node));
  }

  /** The document's log-probability once `isExact`, and an upper bound until then. */
  documentBound(document: number): number {
    const reached = new Set<number>();
    for (let node of this.endsOf(document)) {
      while (!this.exact.has(node) && !this.upper.has(node)) node = this.request.trie.node(node).parent;
      reached.add(node);
    }
    return aggregated(
      [...reached].map((node) => this.bound(node)),
      this.request,
    );
  }

  /** In one pass, scores these documents exactly and bounds the children of these nodes. */
  async resolve(documents: readonly number[], nodes: readonly number[] = []): Promise<void> {
    const { trie, normalised } = this.request;
    const unknown = new Set<number>();
    const want = (node: number): void => {
      if (this.exact.has(node) || unknown.has(node)) return;
      want(trie.node(node).parent);
      unknown.add(node);
    };
    [...nodes, ...documents.flatMap((document) => this.endsOf(document))].forEach(want);
    // Parents come before their children here, as they do in `unknown`.
    const parents = [...new Set([...[...unknown].map((node) => trie.node(node).parent), ...nodes])].filter(
      (node) => !this.expanded.has(node),
    );
    const tails = normalised ? new Map<number, number>() : await this.scoreTails([...unknown]);
    const children = parents.length > 0 ? await this.request.scoreChildren(parents) : [];

    const settle = (node: number): void => {
      if (unknown.has(node) || normalised)
        this.exact.set(node, this.upper.get(node)! + (tails.get(node) ?? 0));
    };
    for (const node of unknown) if (this.upper.has(node)) settle(node);
    parents.forEach((parent, index) => {
      this.expanded.add(parent);
      trie.node(parent).edges.forEach(({ node }, edge) => {
        this.upper.set(node, this.exact.get(parent)! + children[index][edge]);
        settle(node);
      });
    });
  }

  /** For each node, the log-probability of the tokens after the first on the edge into it. */
  private async scoreTails(nodes: number[]): Promise<Map<number, number>> {
    const { trie } = this.request;
    const positions: (TriePosition & { into: number })[] = nodes.flatMap((into) => {
      const node = trie.node(into).parent;
      const { edges } = trie.node(node);
      const edge = edges.findIndex((candidate) => candidate.node === into);
      return edges[edge].tokens.slice(1).map((_, index) => ({ node, edge, offset: index + 1, into }));
    });
    const logProbs = positions.length > 0 ? await this.request.scoreTokens(positions) : [];
    const tails = new Map<number, number>();
    positions.forEach(({ into }, index) => tails.set(into, (tails.get(into) ?? 0) + logProbs[index]));
    return tails;
  }

  /** The nodes whose log-probabilities make the document's: its leaves, or whole subtrees where they add up. */
  private endsOf(document: number): number[] {
    if (!this.ends.has(document)) {
      const { trie, aggregate, normalised } = this.request;
      const leaves = trie.leavesOf(document);
      const top = (node: number): number =>
        node !== ROOT && trie.node(trie.node(node).parent).document === document
          ? top(trie.node(node).parent)
          : node;
      const addsUp = aggregate === 'sum' && normalised;
      this.ends.set(document, addsUp ? [...new Set(leaves.map(top))] : [...leaves]);
    }
    return this.ends.get(document)!;
  }
}
