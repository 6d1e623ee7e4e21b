import type { Corpus } from '../indexing/corpus.js';
import type { Pipeline } from '../plugin-host/pipeline.js';
import { createRandom, permutation } from '../random.js';
import { defaultWeights } from '../search/default-weights.js';
import { fitWeights, type Observation } from '../search/fit-weights.js';
import { Ranker } from '../search/ranker.js';
import type { TrainedModel } from '../search/trained-model.js';
import type { Checkpoint, RankingWeights } from './checkpoint.js';
import type { TrainingDocument } from './training-corpus.js';

const MOST_QUERIES = 300;
const CANDIDATES = 30;
/** The model's weight is the less certain: it depends on how long the model has trained. */
const SPREADS = { guide: 0.4, model: 1.2 };

/** Held-back queries with the documents that they name, in a fixed order. */
function heldBackQueries(documents: TrainingDocument[]): [string, Set<number>][] {
  const named = new Map<string, Set<number>>();
  for (const { number, labels } of documents) {
    for (const { query, heldBack } of labels)
      if (heldBack) named.set(query, (named.get(query) ?? new Set()).add(number));
  }
  const all = [...named];
  return Array.from(
    permutation(all.length, createRandom(0)).subarray(0, MOST_QUERIES),
    (index) => all[index],
  );
}

async function observe(ranker: Ranker, relevant: Set<number>): Promise<Observation> {
  const guides = await ranker.guides();
  const ranked = await ranker.rank({ ranking: 'both', k: CANDIDATES });
  return {
    features: ranked.map(({ document, logProb = 0 }) => [
      ...guides.map(({ scores }) => scores.documents[document]),
      logProb,
    ]),
    relevant: ranked.map(({ document }) => relevant.has(document)),
  };
}

function fitted(defaults: RankingWeights, observations: Observation[]): RankingWeights {
  const guides = Object.entries(defaults.guides);
  const priors = [
    ...guides.map(([, weight]) => ({ weight, spread: SPREADS.guide })),
    { weight: defaults.model, spread: SPREADS.model },
  ];
  const weights = fitWeights(
    observations.filter(({ relevant }) => relevant.includes(true)),
    priors,
  );
  // Only ratios matter, so the heaviest guide keeps its default weight and scores keep their scale.
  const anchor = priors.reduce(
    (most, { weight }, index) => (index < guides.length && weight > priors[most].weight ? index : most),
    0,
  );
  const scaled = weights.map((weight) => (weight * priors[anchor].weight) / weights[anchor] || 0);
  return {
    guides: Object.fromEntries(guides.map(([name], index) => [name, scaled[index]])),
    model: scaled[guides.length],
    fittedOn: observations.length,
  };
}

/** Measures a new model on the labelled queries that training never sees, and fits the ranking's weights on them. */
export async function calibrate(
  model: TrainedModel,
  documents: TrainingDocument[],
  { corpus, pipeline }: { corpus: Corpus; pipeline: Pipeline },
): Promise<Pick<Checkpoint, 'weights' | 'validation'>> {
  const defaults = defaultWeights(pipeline, model.checkpoint);
  const queries = heldBackQueries(documents);
  if (queries.length === 0) return { weights: defaults, validation: null };
  await Promise.all(pipeline.guides.map(({ guide }) => guide.prepare?.()));

  const observations: Observation[] = [];
  let reciprocalRanks = 0;
  for (const [query, relevant] of queries) {
    await corpus.read(async (view) => {
      const [ranker] = Ranker.for({ view, pipeline, model }, [query], { useHeldBackLabels: false });
      const rank = (await ranker.rank({ ranking: 'model', k: 10 })).findIndex(({ document }) =>
        relevant.has(document),
      );
      if (rank >= 0) reciprocalRanks += 1 / (rank + 1);
      if (pipeline.guides.length > 0) observations.push(await observe(ranker, relevant));
    });
  }
  return {
    weights: observations.length > 0 ? fitted(defaults, observations) : defaults,
    validation: reciprocalRanks / queries.length,
  };
}
