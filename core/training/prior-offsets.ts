import type { TrieContent } from '../../storage/trie.js';

/**
 * An update shows new documents far more often than old ones, and a softmax would learn that they are likelier.
 * Adding the log of each edge's excess to its logit in training, and not in search, takes that lesson out.
 */
export function priorOffsets(
  { nodes, leaves }: TrieContent,
  chances: Map<number, { actual: number; fair: number }>,
): Float32Array {
  const [actual, fair] = [new Float64Array(nodes.length), new Float64Array(nodes.length)];
  // Children come after their parents, so going backwards completes a node before it is passed up.
  for (let node = nodes.length - 1; node > 0; node--) {
    const { parent, name, document } = nodes[node];
    const chance = name === undefined ? undefined : chances.get(document!);
    if (chance) {
      actual[node] = chance.actual / leaves[document!]!.length;
      fair[node] = chance.fair / leaves[document!]!.length;
    }
    actual[parent] += actual[node];
    fair[parent] += fair[node];
  }
  return Float32Array.from(nodes, (_, node) => (actual[node] > 0 ? Math.log(actual[node] / fair[node]) : 0));
}
