import type { LossInputs, Tensor, TensorOps } from '../../core/contracts/loss.js';

/** The weighted sum of the targets' negative log-likelihoods. */
export function weightedLikelihood({ smoothedLogProbs, weights }: LossInputs, ops: TensorOps): Tensor {
  return ops.neg(ops.sum(ops.mul(smoothedLogProbs, weights)));
}
