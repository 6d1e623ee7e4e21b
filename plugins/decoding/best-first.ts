import type { DecodedDocument, DecodingRequest } from '../../core/contracts/decoding.js';
import type { Plugin } from '../../core/contracts/plugin.js';
import { builtIn } from '../built-in.js';
import { PathScores } from './path-scores.js';
import { byScore, ROOT, scored } from './ranking.js';

/** A pass over a few more nodes costs little more, and saves later passes. */
const SPARE_PER_PASS = 6;

/**
 * Scores the documents with the highest bounds until no other can enter the top k. The pool is in guide order,
 * and a document is not even looked up in the trie while its guide score is below the k-th total.
 */
async function rankPool(
  pool: readonly number[],
  scores: PathScores,
  request: DecodingRequest,
): Promise<DecodedDocument[]> {
  const { k, guideScores } = request;
  let reach = guideScores ? k + SPARE_PER_PASS : pool.length;
  for (let spare = SPARE_PER_PASS; ;) {
    const ranked = pool
      .slice(0, reach)
      .map((document) => scored(document, scores.documentBound(document), request))
      .sort(byScore);
    const [top, before] = [ranked.slice(0, k), reach];
    while (reach < pool.length && guideScores![pool[reach]] >= top[k - 1].score) reach++;
    if (reach > before) continue;
    const open = ranked.slice(0, k + spare).filter(({ document }) => !scores.isExact(document));
    if (!top.includes(open[0])) return top;
    await scores.resolve(open.map(({ document }) => document));
    spare *= 2;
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
      .map((node) => ({ node, bound: scores.bound(node) }))
      .filter(({ bound }) => modelWeight * (bound + slack) > floor)
      .sort((a, b) => b.bound - a.bound)
      .map(({ node }) => node);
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

/** The `cap` candidates with the highest guide scores, best first, in time linear in their number. */
function bestGuided(cap: number, { candidates, guideScores }: DecodingRequest): readonly number[] {
  if (!guideScores) return candidates;
  let [best, lowest] = [[] as number[], -Infinity];
  const trim = (): number[] => best.sort((a, b) => guideScores[b] - guideScores[a]).slice(0, cap);
  for (const document of candidates) {
    if (guideScores[document] <= lowest || best.push(document) < 2 * cap) continue;
    best = trim();
    lowest = guideScores[best[cap - 1]];
  }
  return trim();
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
        // Guides already say where to look, so the root can share a pass with their favourites.
        const isGuided = request.guideScores !== undefined;
        if (!isGuided) await scores.resolve([], [ROOT]);
        if (!isGuided && request.candidates.length > cap) return walkTrie(cap, scores, request);
        return rankPool(bestGuided(cap, request), scores, request);
      });
    },
  });
}
