import type { ModelSettings, TrainingSettings } from '../contracts/settings.js';
import { createAdapter } from '../model/adapters.js';
import type { Parameters } from '../model/pretrained.js';
import { EMBEDDINGS, OUTPUT_MATRIX, type T5Config } from '../model/t5/config.js';
import { hasTermWeights, TERM_HEAD } from '../model/t5/term-weights.js';
import type { Random } from '../random.js';
import { zeros, type FloatTensor } from '../runtime/tensors.js';

/** A backbone and the way that it is trained. */
export interface Recipe {
  config: T5Config;
  pretrained: Record<string, FloatTensor>;
  parameters: Parameters;
  model: ModelSettings;
  training: TrainingSettings;
}

/** Each sub-layer's last matrix. Adapting the others too makes a step half again as slow, for about the same result. */
const ADAPTED_MATRIX = /\.(o|wo)\.weight$/;

export function hasSparseEmbeddings({ training }: Recipe): boolean {
  return training.embeddingLearningRate !== null;
}

/** Sparse training unties a tied model: its output matrix stays as it was. */
export function outputMatrixOf(recipe: Recipe): string {
  return recipe.config.tied && !hasSparseEmbeddings(recipe) ? EMBEDDINGS : OUTPUT_MATRIX;
}

/** The starting values of the tensors that every step updates whole. */
export function denseTrainables(recipe: Recipe, random: Random): Record<string, FloatTensor> {
  const tables = hasSparseEmbeddings(recipe) ? [] : [EMBEDDINGS, outputMatrixOf(recipe)];
  const trainables: Record<string, FloatTensor> = {};
  for (const name of Object.keys(recipe.pretrained).sort()) {
    const weight = recipe.pretrained[name];
    if (name === EMBEDDINGS || name === OUTPUT_MATRIX) {
      if (tables.includes(name)) trainables[name] = weight;
    } else if (recipe.model.adapterRank === 0) {
      trainables[name] = weight;
    } else if (ADAPTED_MATRIX.test(name)) {
      Object.assign(trainables, createAdapter(name, weight.shape, recipe.model.adapterRank, random));
    }
  }
  if (hasTermWeights(recipe.model)) trainables[TERM_HEAD] = zeros([recipe.config.width, 2]);
  return trainables;
}
