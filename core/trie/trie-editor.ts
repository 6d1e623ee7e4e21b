import type { TrieContent, TrieRecord } from '../../storage/trie.js';

export interface Leaf {
  document: number;
  name: number;
}

interface Node {
  /** Of the edge that leads here. */
  tokens: number[];
  edgeId: number;
  /** By first token. */
  children: Map<number, Node>;
  leaf?: Leaf;
  /** The edge above was split, so the decoder's input has changed from here down. */
  disturbed?: boolean;
}

export interface EditedTrie extends TrieContent {
  /** Every edge id ever given out is below this. */
  edgeIds: number;
  /** Documents with an identifier that a new branch now interrupts. */
  disturbed: Set<number>;
}

/**
 * Makes the next trie from the last, keeping what the model has learnt usable:
 * an edge keeps its id, and a node that has branched stays a node.
 */
export class TrieEditor {
  private readonly root: Node;
  private edgeIds: number;
  private readonly oldNodes = new Set<Node>();

  constructor(
    previous?: { nodes: TrieRecord[]; edgeIds: number },
    keep: (leaf: Leaf) => boolean = () => true,
  ) {
    this.edgeIds = previous?.edgeIds ?? 0;
    const copy = ({ edgeId, edges, document, name }: TrieRecord, tokens: number[]): Node => {
      const node: Node = { tokens, edgeId, children: new Map() };
      this.oldNodes.add(node);
      if (name !== undefined && keep({ document: document!, name }))
        node.leaf = { document: document!, name };
      for (const edge of edges) {
        const child = copy(previous!.nodes[edge.node], edge.tokens);
        if (child.leaf || child.children.size > 0) node.children.set(edge.tokens[0], child);
      }
      return node;
    };
    this.root = previous ? copy(previous.nodes[0], []) : { tokens: [], edgeId: -1, children: new Map() };
  }

  /** No identifier may be a prefix of another. */
  insert(tokens: readonly number[], leaf: Leaf): void {
    let [node, at] = [this.root, 0];
    for (let child; (child = node.children.get(tokens[at])); node = child) {
      let shared = 0;
      while (shared < child.tokens.length && child.tokens[shared] === tokens[at + shared]) shared++;
      if (shared < child.tokens.length) child = this.split(node, child, shared);
      at += shared;
    }
    if (node.leaf || at === tokens.length) throw new Error(`The identifier [${tokens}] overlaps another.`);
    node.children.set(tokens[at], {
      tokens: tokens.slice(at),
      edgeId: this.edgeIds++,
      children: new Map(),
      leaf,
    });
  }

  finish(): EditedTrie {
    const trie: EditedTrie = { nodes: [], leaves: [], edgeIds: this.edgeIds, disturbed: new Set() };
    const number = (node: Node, parent: number, branch: number, disturbed: boolean): number => {
      const record: TrieRecord = { parent, branch, edgeId: node.edgeId, edges: [], ...node.leaf };
      const id = trie.nodes.push(record) - 1;
      if (node.leaf) {
        (trie.leaves[node.leaf.document] ??= []).push(id);
        if (disturbed) trie.disturbed.add(node.leaf.document);
      }
      for (const child of node.children.values()) {
        const below = number(child, id, record.edges.length, disturbed || child.disturbed === true);
        const owner = trie.nodes[below].document;
        record.document = record.edges.length === 0 || record.document === owner ? owner : undefined;
        record.edges.push({ tokens: child.tokens, node: below });
      }
      return id;
    };
    number(this.root, -1, -1, false);
    return trie;
  }

  private split(parent: Node, child: Node, length: number): Node {
    const tokens = child.tokens.slice(0, length);
    const middle: Node = { tokens, edgeId: child.edgeId, children: new Map([[child.tokens[length], child]]) };
    parent.children.set(tokens[0], middle);
    Object.assign(child, {
      tokens: child.tokens.slice(length),
      edgeId: this.edgeIds++,
      disturbed: this.oldNodes.has(child),
    });
    return middle;
  }
}
