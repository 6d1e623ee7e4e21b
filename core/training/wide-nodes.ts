import { permutation, type Random } from '../random.js';
import type { Sample } from '../trie/edge-columns.js';
import { pathTo, type IdentifierTrie } from '../trie/trie.js';
import type { Example } from './example.js';

/**
 * A softmax over every child would make a step's cost grow with the corpus. So a node keeps the branches that the
 * batch takes or that its terms point to, and at most `most` of the others, which stand for them all.
 */
export function sampleWideNodes(
  batch: Example[],
  trie: IdentifierTrie,
  most: number,
  random: Random,
): Map<number, Sample> {
  const samples = new Map<number, Sample>();
  for (const { targets, matches } of batch) {
    for (const child of targets.flatMap(({ leaf }) => pathTo(trie, leaf))) {
      const { parent: node, branch } = trie.node(child);
      if (trie.node(node).edges.length <= most) continue;
      if (!samples.has(node)) samples.set(node, new Map());
      for (const needed of [branch, ...(matches?.leads.get(node)?.keys() ?? [])])
        samples.get(node)!.set(needed, 0);
    }
  }
  for (const [node, sample] of samples) {
    const others = permutation(trie.node(node).edges.length, random).filter((branch) => !sample.has(branch));
    const drawn = others.subarray(0, most);
    for (const branch of drawn) sample.set(branch, Math.log(others.length / drawn.length));
  }
  return samples;
}
