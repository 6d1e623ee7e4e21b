import { getOrAdd } from '../maps.js';
import { permutation, type Random } from '../random.js';
import type { Sample } from '../trie/edge-columns.js';
import { pathTo, ROOT, type IdentifierTrie } from '../trie/trie.js';
import type { Example } from './example.js';

/** A node gets its full sample once this many targets pass it. */
const FULL_SAMPLE_TARGETS = 16;

/**
 * A softmax over every child would make a step's cost grow with the corpus. So a node keeps the branches that the
 * batch takes or that its terms point to, and at most `most` of the others, which stand for them all. It keeps fewer
 * where few targets pass it, or the many nodes below the root would together cost far more than the root.
 */
export function sampleWideNodes(
  batch: Example[],
  trie: IdentifierTrie,
  most: number,
  random: Random,
): Map<number, Sample> {
  const passed = new Map<number, { targets: number; sample: Sample }>();
  for (const { targets, matches } of batch) {
    for (const child of targets.flatMap(({ leaf }) => pathTo(trie, leaf))) {
      const { parent: node, branch } = trie.node(child);
      const own = getOrAdd(passed, node, () => ({ targets: 0, sample: new Map() }));
      own.targets++;
      for (const needed of [branch, ...(matches?.leads.get(node)?.keys() ?? [])]) own.sample.set(needed, 0);
    }
  }
  const samples = new Map<number, Sample>();
  for (const [node, { targets, sample }] of passed) {
    const size = node === ROOT ? most : Math.ceil(most * Math.min(1, targets / FULL_SAMPLE_TARGETS));
    if (trie.node(node).edges.length <= size) continue;
    const others = permutation(trie.node(node).edges.length, random).filter((branch) => !sample.has(branch));
    const drawn = others.subarray(0, size);
    for (const branch of drawn) sample.set(branch, Math.log(others.length / drawn.length));
    samples.set(node, sample);
  }
  return samples;
}
