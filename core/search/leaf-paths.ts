import type { Explanation } from '../contracts/engine.js';
import type { Tokenizer } from '../model/tokenizer.js';
import { topIndices } from '../top.js';
import { pathTo, type IdentifierTrie } from '../trie/trie.js';
import type { QueryScorer } from './query-scorer.js';

interface Decoding {
  trie: IdentifierTrie;
  scorer: QueryScorer;
}

const ALTERNATIVES = 3;

/** For each leaf, the log-probability of each edge on the way down to it. */
export async function edgeLogProbs(
  { trie, scorer }: Decoding,
  leaves: readonly number[],
): Promise<number[][]> {
  const paths = leaves.map((leaf) =>
    pathTo(trie, leaf).map((child) => {
      const { parent: node, branch: edge } = trie.node(child);
      return trie.node(node).edges[edge].tokens.map((_, offset) => ({ node, edge, offset }));
    }),
  );
  const logProbs = await scorer.scoreTokens(paths.flat(2));
  let next = 0;
  return paths.map((path) => path.map((positions) => positions.reduce((sum) => sum + logProbs[next++], 0)));
}

function spell(tokens: readonly number[], tokenizer: Tokenizer): string {
  const spelt = tokens.map((token) => {
    if (token === tokenizer.sentinels[0]) return ' ›';
    if (tokenizer.sentinels.includes(token)) return ` #${tokenizer.sentinels.indexOf(token)}`;
    return tokenizer.isReserved(token) ? '' : tokenizer.spell(token);
  });
  return spelt.join('');
}

/** Whether a node leads to an identifier that a result could have. The trie still holds removed ones. */
function isReachable(
  trie: IdentifierTrie,
  node: number,
  isCandidate: (document: number) => boolean,
): boolean {
  const { document, edges } = trie.node(node);
  if (document !== undefined && !isCandidate(document)) return false;
  if (edges.length === 0) return trie.leavesOf(document!).includes(node);
  return edges.some((edge) => isReachable(trie, edge.node, isCandidate));
}

/** The choices that lead to a leaf, each with the likeliest ones passed over. */
export async function explainPath(
  decoding: Decoding,
  leaf: number,
  tokenizer: Tokenizer,
  isCandidate: (document: number) => boolean,
): Promise<NonNullable<Explanation['model']>['path']> {
  const { trie, scorer } = decoding;
  const steps = pathTo(trie, leaf).map((child) => trie.node(child));
  const [logProbs] = await edgeLogProbs(decoding, [leaf]);
  const choices = await scorer.scoreChildren(steps.map(({ parent }) => parent));
  return steps.map(({ parent, branch }, step) => {
    const text = (edge: number): string => spell(trie.node(parent).edges[edge].tokens, tokenizer);
    const others = topIndices(choices[step], 4 * ALTERNATIVES).filter(
      (edge) => edge !== branch && isReachable(trie, trie.node(parent).edges[edge].node, isCandidate),
    );
    return {
      text: text(branch),
      probability: Math.exp(logProbs[step]),
      alternatives: others
        .slice(0, ALTERNATIVES)
        .map((edge) => ({ text: text(edge), probability: Math.exp(choices[step][edge]) })),
    };
  });
}
