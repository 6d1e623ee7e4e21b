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

/** The choices that lead to a leaf, each with the likeliest ones passed over. */
export async function explainPath(
  decoding: Decoding,
  leaf: number,
  tokenizer: Tokenizer,
): Promise<NonNullable<Explanation['model']>['path']> {
  const { trie, scorer } = decoding;
  const steps = pathTo(trie, leaf).map((child) => trie.node(child));
  const [logProbs] = await edgeLogProbs(decoding, [leaf]);
  const choices = await scorer.scoreChildren(steps.map(({ parent }) => parent));
  return steps.map(({ parent, branch }, step) => {
    const text = (edge: number): string => spell(trie.node(parent).edges[edge].tokens, tokenizer);
    const others = topIndices(choices[step], ALTERNATIVES + 1).filter((edge) => edge !== branch);
    return {
      text: text(branch),
      probability: Math.exp(logProbs[step]),
      alternatives: others
        .slice(0, ALTERNATIVES)
        .map((edge) => ({ text: text(edge), probability: Math.exp(choices[step][edge]) })),
    };
  });
}
