// The two ways from a hidden state to a choice: among a trie node's children, or over the whole vocabulary.
import {
  add,
  matMul,
  mul,
  rsqrt,
  sameGroup,
  square,
  sumLast,
  withLastAxis,
  type Tensor,
} from '../../runtime/ops.js';
import { floatInput, intInput, type InputSpec, type Tensors } from '../../runtime/program.js';
import type { Weights } from '../weights.js';

export interface HeadSettings {
  softmax: 'children' | 'vocabulary';
  edgeVectors: boolean;
  termWeights?: boolean;
}

/** Edge vectors meet a hidden state of this length, whatever its own. */
const EDGE_SCALE = 20;

/** Each row at the given length. */
export function direction(x: Tensor, length: number): Tensor {
  return mul(x, withLastAxis(mul(rsqrt(add(sumLast(square(x)), 1e-12)), length)));
}

export function headInputs(
  { softmax, edgeVectors }: HeadSettings,
  width: number,
  stepShape: InputSpec['shape'],
): Record<string, InputSpec> {
  if (softmax === 'vocabulary') return {};
  return {
    stepNodes: intInput(...stepShape),
    edgeNodes: intInput('edges'),
    edgeTokens: intInput('edges'),
    ...(edgeVectors ? { edgeVectors: floatInput('edges', width) } : {}),
  };
}

/** [steps, choices], with a mask of each step's own choices where it does not have them all. */
export function choiceLogits(
  hidden: Tensor,
  weights: Weights,
  outputMatrix: string,
  inputs: Tensors,
): { logits: Tensor; mask?: Tensor } {
  const { stepNodes, edgeNodes, edgeTokens, edgeVectors } = inputs;
  if (!edgeTokens) return { logits: weights.project(hidden, outputMatrix) };
  const mask = sameGroup(stepNodes, edgeNodes);
  const logits = matMul(hidden, weights.rows(outputMatrix, edgeTokens), false, true);
  if (!edgeVectors) return { logits, mask };
  return { logits: add(logits, matMul(direction(hidden, EDGE_SCALE), edgeVectors, false, true)), mask };
}
