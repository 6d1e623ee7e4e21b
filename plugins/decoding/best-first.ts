import type { DecodedDocument, DecodingRequest } from '../../core/contracts/decoding.js';
import type { Plugin } from '../../core/contracts/plugin.js';
import { builtIn } from '../built-in.js';
import { PathScores } from './path-scores.js';
import { byScore, ROOT, scored } from './ranking.js';

/** A pass over a few more nodes costs little more, and saves later passes. */
const SPARE_PER_PASS = 6;

/** Scores the documents with the highest bounds until no other can enter the top k. */
async function rankPool(
  pool: readonly number[],
  scores: PathScores,
  request: DecodingRequest,
): Promise<DecodedDocument[]> {
  for (let spare = SPARE_PER_PASS; ; spare *= 2) {
    const ranked = pool
      .map((document) => scored(document, scores.documentBound(document), request))
      .sort(byScore);
    const open = ranked.slice(0, request.k + spare).filter(({ document }) => !scores.isExact(document));
    const top = ranked.slice(0, request.k);
    if (!top.includes(open[0])) return top;
    await scores.resolve(open.map(({ document }) => document));
  }
}

/** Without guides: expands the likeliest nodes until no document still unseen can enter the top k. */
async function walkTrie(
  cap: number,
  scores: PathScores,
  request: DecodingRequest,
): Promise<DecodedDocument[]> {
  const { trie, k, aggregate, modelWeight } = request;
  const unseen = new Set(request.candidates);
  const slack = aggregate === 'sum' ? Math.log(trie.mostRoutes) : 0;
  const found: DecodedDocument[] = [];
  const childrenOf = (node: number): number[] => trie.node(node).edges.map((edge) => edge.node);

  let frontier = childrenOf(ROOT);
  for (let spare = SPARE_PER_PASS; found.length < cap; spare = Math.min(2 * spare, 64)) {
    const floor = found.length < k ? -Infinity : found[k - 1].score;
    frontier = frontier
      .filter((node) => unseen.has(trie.node(node).document!) || trie.node(node).document === undefined)
      .filter((node) => modelWeight * (scores.bound(node) + slack) > floor)
      .sort((a, b) => scores.bound(b) - scores.bound(a));
    if (frontier.length === 0) break;

    const taken = frontier.splice(0, k + spare);
    const shared = taken.filter((node) => trie.node(node).document === undefined);
    const documents = [...new Set(taken.flatMap((node) => trie.node(node).document ?? []))];
    await scores.resolve(documents, shared);
    for (const document of documents) {
      unseen.delete(document);
      found.push(scored(document, scores.documentBound(document), request));
    }
    found.sort(byScore);
    frontier = frontier.concat(shared.flatMap(childrenOf));
  }
  return found.slice(0, k);
}

function bestGuided(cap: number, { candidates, guideScores }: DecodingRequest): readonly number[] {
  if (!guideScores || candidates.length <= cap) return candidates;
  const lowest = Float32Array.from(candidates, (document) => guideScores[document]).sort()[
    candidates.length - cap
  ];
  const above = candidates.filter((document) => guideScores[document] > lowest);
  return above.concat(candidates.filter((document) => guideScores[document] === lowest)).slice(0, cap);
}

export function bestFirst(): Plugin<{ maxCandidates: number }> {
  return builtIn({
    name: 'best-first',
    kind: 'decoding',
    outputVersion: 1,
    description: 'Guided best-first search. It returns k distinct documents whenever k exist.',
    options: {
      maxCandidates: {
        description: 'The most documents that the model scores for a query, if k is not larger.',
        default: 256,
        min: 1,
        integer: true,
      },
    },
    apply(hooks, { maxCandidates }) {
      hooks.decoding.tapPromise('best-first', async (request) => {
        const cap = Math.max(maxCandidates, request.k);
        const scores = new PathScores(request);
        await scores.resolve([], [ROOT]);
        if (!request.guideScores && request.candidates.length > cap) return walkTrie(cap, scores, request);
        return rankPool(bestGuided(cap, request), scores, request);
      });
    },
  });
}
