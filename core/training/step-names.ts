// The names of the tensors that the gradient program, the update program and the learner pass between them.
import { EMBEDDINGS } from '../model/t5/config.js';
import { RESIDENT } from '../runtime/tensors.js';

export const WEIGHT = `${RESIDENT}weight/`;
export const GRADIENT = `${RESIDENT}gradient/`;
export const SLOT = `${RESIDENT}slot/`;
export const ROW_GRADIENT = 'gradient/';

export const EDGE_VECTORS = 'edgeVectors';
/** Tables of which a step gets only the rows that its batch uses. */
export type SparseTable = typeof EMBEDDINGS | typeof EDGE_VECTORS;

export interface TrainedShapes {
  dense: Record<string, number[]>;
  sparse: SparseTable[];
}
