/** @type {import('pdmr-engine').Plugin<{ shortlist: number }>} */
export default {
  name: 'my-plugin',
  kind: 'decoding',
  version: '0.1.0',
  apiVersion: 1,
  outputVersion: 1,
  description: "Scores every identifier of the guides' best documents, or of all where there are no guides.",
  options: {
    shortlist: {
      description: 'How many documents to take from the guides.',
      default: 20,
      integer: true,
      min: 1,
    },
  },
  apply(hooks, options) {
    hooks.decoding.tapPromise('my-plugin', async (request) => {
      const { k, candidates, guideScores, modelWeight } = request;
      const shortlist = guideScores
        ? [...candidates]
            .sort((a, b) => guideScores[b] - guideScores[a])
            .slice(0, Math.max(k, options.shortlist))
        : candidates;

      /** @type {(number | undefined)[]} */
      const logProbs = [];
      for (const document of shortlist) logProbs.push(await logProbOf(document, request));
      // A document added since the last training has no identifier in the trie.
      const lowest = Number(logProbs.reduce((low = 0, logProb = 0) => Math.min(low, logProb), 0));
      return shortlist
        .map((document, i) => ({
          document,
          logProb: logProbs[i],
          score: (guideScores?.[document] ?? 0) + modelWeight * (logProbs[i] ?? lowest),
        }))
        .sort((a, b) => b.score - a.score)
        .slice(0, k);
    });
  },
};

/**
 * @param {number} document
 * @param {import('pdmr-engine').DecodingRequest} request
 */
async function logProbOf(document, request) {
  const paths = request.trie.leavesOf(document).map((leaf) => pathTo(leaf, request.trie));
  if (paths.length === 0) return undefined;
  const tokens = await request.scoreTokens(paths.flat());
  let next = 0;
  const totals = paths.map((path) => path.reduce((total) => total + tokens[next++], 0));
  const best = totals.reduce((a, b) => Math.max(a, b));
  if (request.aggregate === 'max') return best;
  return best + Math.log(totals.reduce((sum, total) => sum + Math.exp(total - best), 0));
}

/**
 * The position of every token from the root down to a node.
 * @param {number} target
 * @param {import('pdmr-engine').Trie} trie
 * @returns {import('pdmr-engine').TriePosition[]}
 */
function pathTo(target, trie) {
  const node = trie.node(target).parent;
  if (node < 0) return [];
  const { edges } = trie.node(node);
  const edge = edges.findIndex((candidate) => candidate.node === target);
  return [...pathTo(node, trie), ...edges[edge].tokens.map((_, offset) => ({ node, edge, offset }))];
}
