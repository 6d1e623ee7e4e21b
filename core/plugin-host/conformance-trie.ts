import type { DecodingRequest, TrieEdge, TrieNode } from '../contracts/decoding.js';
import { createRandom } from '../random.js';

export const TOY_DOCUMENTS = 6;
const MOST_ROUTES = 2;

/** A leaf is a document's number, and a list is a branching node. Document 1 has two separate routes. */
type Layout = number | Layout[];
const LAYOUT: Layout = [[[0, 0, 0], 1], [2, 2], [1, 3, [4, 4]], 5];

function buildNodes(): TrieNode[] {
  const nodes: { parent: number; branch: number; edges: TrieEdge[]; document?: number }[] = [];
  const add = (layout: Layout, parent: number, branch = 0): number => {
    const id = nodes.push({ parent, branch, edges: [] }) - 1;
    if (typeof layout === 'number') {
      nodes[id].document = layout;
      return id;
    }
    nodes[id].edges = layout.map((child, edge) => {
      const node = add(child, id, edge);
      return { node, tokens: [10 + edge, 20, 21].slice(0, 1 + (node % 3)) };
    });
    const below = new Set(nodes[id].edges.map(({ node }) => nodes[node].document));
    if (below.size === 1) [nodes[id].document] = below;
    return id;
  };
  add(LAYOUT, -1);
  return nodes;
}

export type ToyChoices = Pick<
  DecodingRequest,
  'k' | 'aggregate' | 'candidates' | 'guideScores' | 'modelWeight' | 'normalised'
>;

/** A request over a small trie in memory, with fixed made-up probabilities in place of a model. */
export function toyDecodingRequest(choices: ToyChoices): DecodingRequest {
  const nodes = buildNodes();
  const nodeAt = (id: number): TrieNode => {
    if (!nodes[id]) throw new Error(`it asked for node ${id}, which the trie does not have`);
    return nodes[id];
  };
  // Under a softmax over the vocabulary, every token leaves some probability to tokens outside the trie.
  const leak = choices.normalised ? 0 : Math.log(0.8);
  const children = (id: number): Float32Array => {
    const random = createRandom(id);
    const weights = nodeAt(id).edges.map(() => 0.05 + random());
    const total = weights.reduce((sum, weight) => sum + weight, 0);
    return Float32Array.from(weights, (weight) => Math.log(weight / total) + leak);
  };
  return {
    ...choices,
    trie: {
      mostRoutes: MOST_ROUTES,
      node: nodeAt,
      leavesOf: (owner) =>
        nodes.flatMap(({ edges, document }, id) => (!edges.length && document === owner ? id : [])),
    },
    scoreChildren: async (ids) => ids.map(children),
    scoreTokens: async (positions) =>
      Float32Array.from(positions, ({ node, edge, offset }) => {
        if (nodeAt(node).edges[edge]?.tokens[offset] === undefined) throw new Error('it left the trie');
        return offset === 0 ? children(node)[edge] : leak;
      }),
  };
}
