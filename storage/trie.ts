import type { Store } from './store.js';
import { defineTable } from './tables.js';
import type { View } from './view.js';

/** A node of an identifier trie. Runs of single children are folded into edges, and nodes are numbered depth first. */
export interface TrieRecord {
  /** -1 at the root. */
  parent: number;
  /** Which of its parent's edges leads here. */
  branch: number;
  /** That edge's id, which outlives the numbering of nodes. */
  edgeId: number;
  edges: { tokens: number[]; node: number }[];
  /** Set where every identifier below belongs to one document. At a leaf, this maps identifier to document. */
  document?: number;
  /** At a leaf, a hash of the identifier's printed name. */
  name?: number;
}

export interface TrieContent {
  nodes: TrieRecord[];
  /** Each document's leaves, by document number. */
  leaves: (number[] | undefined)[];
}

/** A trie is never changed. Each training that needs another writes a new generation. */
export interface TrieRef {
  generation: number;
  nodes: number;
  /** Every document number is below this. */
  documents: number;
}

type PackedNode = [
  parent: number,
  branch: number,
  edgeId: number,
  document: number | null,
  name: number | null,
  edges: number[][],
];

const GENERATIONS = defineTable<number, true>('trie-generations');
const NODES = defineTable<[generation: number, page: number], PackedNode[]>('trie-nodes');
const LEAVES = defineTable<[generation: number, page: number], number[][]>('trie-leaves');

const PAGE = 64;
const PAGES_PER_COMMIT = 1_000;
const NODES_PER_READ = 20_000;
const CACHED_PAGES = 4_000;

function pack({ parent, branch, edgeId, document, name, edges }: TrieRecord): PackedNode {
  return [
    parent,
    branch,
    edgeId,
    document ?? null,
    name ?? null,
    edges.map(({ node, tokens }) => [node, ...tokens]),
  ];
}

function unpack([parent, branch, edgeId, document, name, edges]: PackedNode): TrieRecord {
  return {
    parent,
    branch,
    edgeId,
    edges: edges.map(([node, ...tokens]) => ({ node, tokens })),
    document: document ?? undefined,
    name: name ?? undefined,
  };
}

/** Nothing reads the trie until a manifest names it, so it may take several commits. */
export async function writeTrie(store: Store, { nodes, leaves }: TrieContent): Promise<TrieRef> {
  const generation = await store.write((tx) => {
    tx.put(GENERATIONS, tx.manifest.commit, true);
    return tx.manifest.commit;
  });
  const pages = Math.ceil(Math.max(nodes.length, leaves.length) / PAGE);
  for (let first = 0; first < pages; first += PAGES_PER_COMMIT) {
    await store.write((tx) => {
      for (let page = first; page < Math.min(first + PAGES_PER_COMMIT, pages); page++) {
        const [from, to] = [page * PAGE, (page + 1) * PAGE];
        if (from < nodes.length) tx.put(NODES, [generation, page], nodes.slice(from, to).map(pack));
        if (from < leaves.length)
          tx.put(
            LEAVES,
            [generation, page],
            Array.from(leaves.slice(from, to), (own) => own ?? []),
          );
      }
    });
  }
  return { generation, nodes: nodes.length, documents: leaves.length };
}

/** Reads a whole trie in short turns. The caller sees to it that the trie is not removed meanwhile. */
export async function readTrie(store: Store, ref: TrieRef): Promise<TrieContent> {
  const reader = new TrieReader(ref);
  const { nodes, leaves }: TrieContent = { nodes: [], leaves: [] };
  for (
    let end = NODES_PER_READ;
    nodes.length < ref.nodes || leaves.length < ref.documents;
    end += NODES_PER_READ
  ) {
    await store.read((view) => {
      while (nodes.length < Math.min(end, ref.nodes)) nodes.push(reader.node(view, nodes.length));
      while (leaves.length < Math.min(end, ref.documents)) leaves.push(reader.leavesOf(view, leaves.length));
    });
  }
  return { nodes, leaves };
}

export async function removeTriesExcept(store: Store, kept: readonly TrieRef[]): Promise<void> {
  const unused = await store.read(async (view) => {
    const generations: number[] = [];
    for await (const [generation] of view.scan(GENERATIONS)) generations.push(generation);
    return generations.filter((generation) => !kept.some((ref) => ref.generation === generation));
  });
  for (const generation of unused) {
    await store.clear(NODES, [generation]);
    await store.clear(LEAVES, [generation]);
    await store.write((tx) => tx.delete(GENERATIONS, generation));
  }
}

/** Reads a stored trie page by page, and remembers pages from one view to the next. */
export class TrieReader {
  private readonly nodePages = new Map<number, TrieRecord[]>();
  private readonly leafPages = new Map<number, number[][]>();

  constructor(readonly ref: TrieRef) {}

  node(view: View, id: number): TrieRecord {
    return this.lookUp(this.nodePages, id, (key) => view.require(NODES, key).map(unpack));
  }

  leavesOf(view: View, document: number): number[] {
    return document < this.ref.documents
      ? this.lookUp(this.leafPages, document, (key) => view.require(LEAVES, key))
      : [];
  }

  private lookUp<Item>(
    pages: Map<number, Item[]>,
    index: number,
    read: (key: [number, number]) => Item[],
  ): Item {
    const page = Math.floor(index / PAGE);
    if (!pages.has(page)) {
      if (pages.size === CACHED_PAGES) pages.clear();
      pages.set(page, read([this.ref.generation, page]));
    }
    return pages.get(page)![index % PAGE];
  }
}
