/** A way down from a node. Runs of single children are folded into the edge. */
export interface TrieEdge {
  readonly tokens: readonly number[];
  /** The node that it leads to. */
  readonly node: number;
}

export interface TrieNode {
  /** -1 at the root, which is node 0. */
  readonly parent: number;
  /** Which of its parent's edges leads here. */
  readonly branch: number;
  /** Empty at a leaf. A leaf stands for one identifier. */
  readonly edges: readonly TrieEdge[];
  /** Set where every identifier below belongs to one document. */
  readonly document?: number;
}

/** The identifiers that the model was trained on. */
export interface Trie {
  /** The most separate subtrees that any one document has: 1 where a document's identifiers share a prefix. */
  readonly mostRoutes: number;
  node(id: number): TrieNode;
  /** The leaves of a document's identifiers. Empty for a document that the model does not know. */
  leavesOf(document: number): readonly number[];
}

/** A place in the trie: `offset` tokens along edge `edge` of `node`. */
export interface TriePosition {
  node: number;
  edge: number;
  offset: number;
}

export interface DecodingRequest {
  trie: Trie;
  /** How many documents to return. */
  k: number;
  /** How the log-probabilities of a document's identifiers make the document's. */
  aggregate: 'max' | 'sum';
  /** The documents that may be returned: those in the index that pass the filter. */
  candidates: readonly number[];
  /** Weighted guide scores by document number. Absent when the model ranks alone. */
  guideScores?: Float32Array;
  /** A document's score is its guide score plus this times its log-probability. */
  modelWeight: number;
  /**
   * Whether a token with no alternative has probability 1. It has under a softmax over children,
   * so the identifiers below a node then share exactly the node's probability.
   */
  normalised: boolean;
  /** For each node, the log-probability of the first token of each of its edges. One batched pass. */
  scoreChildren(nodes: readonly number[]): Promise<Float32Array[]>;
  /** The log-probability of the token at each position, given all before it. One batched pass. */
  scoreTokens(positions: readonly TriePosition[]): Promise<Float32Array>;
}

export interface DecodedDocument {
  document: number;
  score: number;
  /** Absent where the model has no opinion. */
  logProb?: number;
  /** The leaf of its likeliest identifier, if the decoder knows it. That saves the engine a search. */
  leaf?: number;
}
