import type { DecodedDocument } from '../contracts/decoding.js';
import type { Explanation, SearchHit } from '../contracts/engine.js';
import type { StoredDocument } from '../indexing/corpus.js';
import { topIndices } from '../top.js';
import { nameHash } from '../trie/trie.js';
import { edgeLogProbs, explainPath } from './leaf-paths.js';
import type { Ranker, RankRequest, WeightedGuide } from './ranker.js';

/** A passage of a document, and which of its identifiers to show. */
interface Route {
  passage: number;
  name: string;
  /** Absent where the model does not know the identifier. */
  leaf?: number;
}

async function routesOf(
  { document, logProb }: DecodedDocument,
  stored: StoredDocument,
  ranker: Ranker,
): Promise<Route[]> {
  const trie = logProb === undefined ? undefined : (await ranker.model()).trie;
  const leaves = new Map(trie?.leavesOf(document).map((leaf) => [trie.node(leaf).name, leaf]));
  return stored.passages.flatMap(({ identifiers }, passage) =>
    identifiers.map(({ name }) => ({ passage, name, leaf: leaves.get(nameHash(name)) })),
  );
}

function guidedPassage(document: number, { passages }: StoredDocument, guides: WeightedGuide[]): number {
  const totals = new Float64Array(passages.length);
  for (const { weight, scores } of guides) {
    const own = scores.passages(document);
    for (let passage = 0; passage < totals.length; passage++) totals[passage] += weight * (own[passage] ?? 0);
  }
  return topIndices(totals, 1)[0];
}

/** For each document, the route that the model finds likeliest. One pass serves them all. */
async function likeliestRoutes(
  ranked: DecodedDocument[],
  routes: Route[][],
  ranker: Ranker,
): Promise<Route[]> {
  const decoded = routes.map((own, index) =>
    own.find(({ leaf }) => leaf !== undefined && leaf === ranked[index].leaf),
  );
  const known = routes.map((own, index) =>
    decoded[index] ? [] : own.filter(({ leaf }) => leaf !== undefined),
  );
  const leaves = known.flat().map(({ leaf }) => leaf!);
  const paths = leaves.length > 0 ? await edgeLogProbs(await ranker.model(), leaves) : [];
  const totals = paths.map((edges) => edges.reduce((sum, logProb) => sum + logProb, 0));
  let next = 0;
  return known.map(
    (own, index) =>
      own[topIndices(totals.slice(next, (next += own.length)), 1)[0]] ?? decoded[index] ?? routes[index][0],
  );
}

async function explain(
  ranked: DecodedDocument,
  route: Route,
  guides: WeightedGuide[],
  ranker: Ranker,
  candidates?: readonly number[],
): Promise<Explanation> {
  const isCandidate = (document: number): boolean =>
    candidates?.includes(document) ?? ranker.context.view.catalog.byNumber(document) !== undefined;
  const shares = guides.map(({ name, weight, scores }) => ({
    name,
    weight,
    score: scores.documents[ranked.document],
  }));
  if (ranked.logProb === undefined) return { guides: shares };
  const path =
    route.leaf === undefined
      ? []
      : await explainPath(await ranker.model(), route.leaf, ranker.context.model!.tokenizer, isCandidate);
  return {
    guides: shares,
    model: { logProb: ranked.logProb, weight: guides.length > 0 ? ranker.weights.model : 1, path },
  };
}

/** Adds to each ranked document the passage that matches best: by the guides if they took part, else by the model. */
export async function toHits(
  ranked: DecodedDocument[],
  ranker: Ranker,
  options: RankRequest & { explain?: boolean },
): Promise<SearchHit[]> {
  const guides = options.ranking === 'model' ? [] : await ranker.guides();
  const stored = ranked.map(({ document }) => ranker.context.view.document(document));
  // Finding the leaves means hashing every identifier, and only these two need them.
  const routes =
    guides.length === 0 || options.explain
      ? await Promise.all(ranked.map((own, index) => routesOf(own, stored[index], ranker)))
      : undefined;
  const chosen =
    guides.length === 0
      ? await likeliestRoutes(ranked, routes!, ranker)
      : ranked.map(({ document }, index) => {
          const best = guidedPassage(document, stored[index], guides);
          const [{ name }] = stored[index].passages[best].identifiers;
          return routes?.[index].find(({ passage }) => passage === best) ?? { passage: best, name };
        });

  const hits: SearchHit[] = [];
  for (const [index, { id, title, metadata, passages }] of stored.entries()) {
    const { title: heading, text, start = null, end = null } = passages[chosen[index].passage];
    const passage = { identifier: chosen[index].name, title: heading, text, start, end };
    hits.push({ id, title, score: ranked[index].score, metadata, passage });
    if (options.explain)
      hits[index].explanation = await explain(
        ranked[index],
        chosen[index],
        guides,
        ranker,
        options.candidates,
      );
  }
  return hits;
}
