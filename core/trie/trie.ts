import { createHash } from 'node:crypto';
import type { TrieContent, TrieRecord } from '../../storage/trie.js';
import type { Trie } from '../contracts/decoding.js';

/** The trie as the engine sees it: what decoding plugins get, with the rest of each node's record. */
export interface IdentifierTrie extends Trie {
  node(id: number): TrieRecord;
}

export const ROOT = 0;

/** Tells a document's identifiers apart in six bytes. */
export function nameHash(name: string): number {
  return createHash('sha1').update(name).digest().readUIntLE(0, 6);
}

export function trieOf({ nodes, leaves }: TrieContent): IdentifierTrie {
  const routes = new Map<number, number>();
  let mostRoutes = 1;
  for (const { document, parent } of nodes) {
    if (document === undefined || nodes[parent]?.document !== undefined) continue;
    routes.set(document, (routes.get(document) ?? 0) + 1);
    mostRoutes = Math.max(mostRoutes, routes.get(document)!);
  }
  return { mostRoutes, node: (id) => nodes[id], leavesOf: (document) => leaves[document] ?? [] };
}

/** The nodes from just below the root down to `node`. */
export function pathTo(trie: IdentifierTrie, node: number): number[] {
  const path: number[] = [];
  for (let at = node; at !== ROOT; at = trie.node(at).parent) path.push(at);
  return path.reverse();
}

/** The highest node above a leaf that has only the leaf's document below it. */
export function topOf(nodes: readonly TrieRecord[], leaf: number): number {
  let top = leaf;
  while (top !== ROOT && nodes[nodes[top].parent].document !== undefined) top = nodes[top].parent;
  return top;
}

/** The tokens of the edge that leads to `node`. */
export function tokensInto(trie: IdentifierTrie, node: number): number[] {
  const { parent, branch } = trie.node(node);
  return trie.node(parent).edges[branch].tokens;
}

export function tokensTo(trie: IdentifierTrie, node: number): number[] {
  return pathTo(trie, node).flatMap((step) => tokensInto(trie, step));
}
