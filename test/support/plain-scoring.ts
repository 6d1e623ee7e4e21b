import { T5Session } from '../../core/model/t5/session.js';
import { integers, rowOf, stackRows } from '../../core/runtime/tensors.js';

/**
 * One identifier's log-probability from the definition: a sequence of its own through the decoder, and each
 * step's choices read off the list of all identifiers. It uses neither the trie nor shared prefixes.
 */
export async function plainLogProb({ config, model, run }, query, path, allPaths, vectorOf) {
  const session = await T5Session.start(config, run, query);
  let [step, total] = [0, 0];
  for (const [at, token] of path.entries()) {
    const prefix = `${path.slice(0, at)}`;
    const choices = [
      ...new Set(allPaths.filter((other) => `${other.slice(0, at)}` === prefix).map((other) => other[at])),
    ];
    const branches = choices.length > 1 || at === 0;
    if (model.softmax === 'vocabulary') {
      total += rowOf(await session.logProbs([step]), 0)[token];
    } else if (branches) {
      const feeds = {
        stepNodes: integers([0]),
        edgeNodes: integers(choices.map(() => 0)),
        edgeTokens: integers(choices),
      };
      if (model.edgeVectors)
        feeds.edgeVectors = stackRows(
          choices.map((choice) => vectorOf([...path.slice(0, at), choice])),
          config.width,
        );
      total += (await session.logProbs([step], feeds)).data[choices.indexOf(token)];
    }
    if (branches || !model.branchTokensOnly) step = session.tree.extend(step, [token]);
  }
  return total;
}

/** A fixed vector for the edge that starts with the last token of `prefix`. */
export function vectorByPrefix(width) {
  return (prefix) =>
    Float32Array.from(
      { length: width },
      (_, i) => 0.05 * Math.sin(i + prefix.reduce((hash, token) => (hash * 31 + token) % 997, 1)),
    );
}

export function prefixInto(trie, node) {
  const tokens = [];
  for (let at = node; at !== 0; at = trie.node(at).parent) {
    const { parent, branch } = trie.node(at);
    tokens.unshift(...trie.node(parent).edges[branch].tokens.slice(0, at === node ? 1 : undefined));
  }
  return tokens;
}

export const HEADS = {
  'the whole vocabulary': { softmax: 'vocabulary', branchTokensOnly: false, edgeVectors: false },
  'children, every token fed': {
    softmax: 'children',
    branchTokensOnly: false,
    edgeVectors: false,
    termWeights: false,
  },
  'children, branch tokens and edge vectors': {
    softmax: 'children',
    branchTokensOnly: true,
    edgeVectors: true,
    termWeights: false,
  },
};
