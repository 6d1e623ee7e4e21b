import { ADAPTER_DOWN, ADAPTER_UP, MERGE_ADAPTER } from '../model/adapters.js';
import { EMBEDDINGS, OUTPUT_MATRIX } from '../model/t5/config.js';
import { TERM_HEAD } from '../model/t5/term-weights.js';
import type { Workspace } from '../runtime/program.js';
import { RESIDENT, underPrefix, type FloatTensor } from '../runtime/tensors.js';
import { sparseTables, type LearnerState } from './learner.js';
import { WEIGHT } from './step-names.js';
import { hasSparseEmbeddings, outputMatrixOf, type Recipe } from './trainables.js';

/** The trained model as a plain T5: the backbone with adapters and trained rows folded in. */
export async function mergedWeights(
  recipe: Recipe,
  state: LearnerState,
  workspace: Workspace,
): Promise<Record<string, FloatTensor>> {
  const trained = underPrefix(WEIGHT.slice(RESIDENT.length), state) as Record<string, FloatTensor>;
  const merge = await workspace.compile(MERGE_ADAPTER);
  const merged: Record<string, FloatTensor> = {};
  for (const [name, matrix] of Object.entries(recipe.pretrained)) {
    const [down, up] = [trained[name + ADAPTER_DOWN], trained[name + ADAPTER_UP]];
    merged[name] = down ? (await merge({ matrix, down, up })).merged : (trained[name] ?? matrix);
  }
  if (hasSparseEmbeddings(recipe))
    merged[EMBEDDINGS] = sparseTables(recipe, state)[EMBEDDINGS].dense(merged[EMBEDDINGS].shape[0]);
  merged[OUTPUT_MATRIX] = merged[outputMatrixOf(recipe)];
  if (trained[TERM_HEAD]) merged[TERM_HEAD] = trained[TERM_HEAD];
  return merged;
}
