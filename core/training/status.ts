import type { Status } from '../contracts/engine.js';
import type { CorpusView } from '../indexing/corpus.js';
import { modelWeight } from '../search/default-weights.js';
import { currentWeights, trainingOf } from './checkpoint.js';

export function trainingStatus({
  store,
  catalog,
  settings,
}: CorpusView): Pick<Status, 'untrained' | 'training'> {
  const state = trainingOf(store.manifest);
  if (!state) return { untrained: catalog.count, training: null };
  const { serving, latest } = state;
  let untrained = 0;
  for (const { edited, restaged } of catalog) if (Math.max(edited, restaged) > serving.commit) untrained++;
  const weights = currentWeights(serving, settings) ?? {
    guides: {},
    model: modelWeight(settings, serving),
    fittedOn: 0,
  };
  const { step, steps, curve } = latest.plan;
  return { untrained, training: { step, steps, curve, examples: latest.examples, weights } };
}
