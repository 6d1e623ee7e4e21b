import type { Settings } from '../contracts/settings.js';
import type { Pipeline } from '../plugin-host/pipeline.js';
import type { Checkpoint, RankingWeights } from '../training/checkpoint.js';
import { startsEdges } from '../training/edge-starts.js';

type Trained = Pick<Checkpoint, 'model' | 'training' | 'examples'>;

/** Edge vectors that start from their passages favour some edges whatever the query, until the first steps undo that. */
const SETTLING_STEPS = 10;

function trustIn({ model, training, examples }: Trained): number {
  if (!startsEdges({ model, training })) return 1;
  return Math.min(1, examples / training.batchSize / SETTLING_STEPS) ** 3;
}

export function modelWeight({ search }: Settings, trained?: Trained): number {
  return search.modelWeight * (trained ? trustIn(trained) : 1);
}

export function defaultWeights({ guides, settings }: Pipeline, trained?: Trained): RankingWeights {
  return {
    guides: Object.fromEntries(guides.map(({ name, guide }) => [name, guide.weight])),
    model: modelWeight(settings, trained),
    fittedOn: 0,
  };
}
