import type { DecodingRequest, TriePosition } from '../../core/contracts/decoding.js';
import { aggregated, ROOT } from './ranking.js';

/** What is known so far of the log-probabilities of trie nodes, for one query. */
export class PathScores {
  private readonly exact = new Map([[ROOT, 0]]);
  /** For a node whose children have been scored, the log-probability of each edge's first token. */
  private readonly expanded = new Map<number, Float32Array>();
  private readonly ends = new Map<number, number[]>();

  constructor(private readonly request: DecodingRequest) {}

  /** No identifier below the node is likelier than this, nor are all of them together. */
  bound(node: number): number {
    return this.exact.get(node) ?? this.upper(node)!;
  }

  isExact(document: number): boolean {
    return this.endsOf(document).every((node) => this.isSettled(node));
  }

  /** The document's log-probability once `isExact`, and an upper bound until then. */
  documentBound(document: number): number {
    const reached = new Set<number>();
    for (let node of this.endsOf(document)) {
      while (!this.exact.has(node) && this.upper(node) === undefined)
        node = this.request.trie.node(node).parent;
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
      if (this.isSettled(node) || unknown.has(node)) return;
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

    parents.forEach((parent, index) => this.expanded.set(parent, children[index]));
    for (const node of unknown) this.exact.set(node, this.upper(node)! + (tails.get(node) ?? 0));
  }

  /** Counts only the first token of the edge into a node. */
  private upper(node: number): number | undefined {
    const { parent, branch } = this.request.trie.node(node);
    const children = this.expanded.get(parent);
    return children && this.bound(parent) + children[branch];
  }

  /** Where the model is normalised, an edge's first token is all that counts. */
  private isSettled(node: number): boolean {
    return this.exact.has(node) || (this.request.normalised && this.upper(node) !== undefined);
  }

  /** For each node, the log-probability of the tokens after the first on the edge into it. */
  private async scoreTails(nodes: number[]): Promise<Map<number, number>> {
    const { trie } = this.request;
    const positions: (TriePosition & { into: number })[] = nodes.flatMap((into) => {
      const { parent: node, branch: edge } = trie.node(into);
      const { edges } = trie.node(node);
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
