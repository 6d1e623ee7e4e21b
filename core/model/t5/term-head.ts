// The encoder weighs each term of the query, and an edge's logit rises with how well the documents below it match.
import {
  add,
  constant,
  gather,
  logSumExp,
  matMul,
  mul,
  reshape,
  scatterAdd,
  sumLast,
  tanh,
  type Tensor,
} from '../../runtime/ops.js';
import { floatInput, intInput, type InputSpec, type Tensors } from '../../runtime/program.js';
import type { Weights } from '../weights.js';
import { direction } from './heads.js';
import { PAIR_WEIGHT, TERM_HEAD } from './term-weights.js';

/** What a token weighs before training. */
const TOKEN_WEIGHT = 1.8;
/** Short, so that the adapters' learning rate moves a weight only a little in one step. */
const STATE_LENGTH = 0.5;

export const TERM_INPUTS: Record<string, InputSpec> = {
  termPlaces: intInput('termQueries', 'terms'),
  termMatches: floatInput('termQueries', 'candidates', 'terms'),
  termLeads: intInput('cells', 'leads'),
  termShares: floatInput('cells', 'leads'),
  termCells: intInput('cells'),
};

/** [tokens, 2]: the weight of each token, and of the pair that it ends. Each may go from none to twice its start. */
export function termWeights(states: Tensor, weights: Weights): Tensor {
  const change = tanh(matMul(direction(states, STATE_LENGTH), weights.tensor(TERM_HEAD)));
  return mul(
    add(change, 1),
    constant({ data: Float32Array.of(TOKEN_WEIGHT, TOKEN_WEIGHT * PAIR_WEIGHT), shape: [2] }),
  );
}

/** Adds to each edge's logit the log of the mean, over the documents below it, of `exp(match)`. */
export function withTermBonus(logits: Tensor, inputs: Tensors): Tensor {
  const [queries, terms] = inputs.termPlaces.shape;
  const own = reshape(gather(reshape(inputs.termWeights, [-1]), inputs.termPlaces), [queries, 1, terms]);
  const matches = reshape(sumLast(mul(inputs.termMatches, own)), [-1]);
  const bonus = logSumExp(add(gather(matches, inputs.termLeads), inputs.termShares));
  return add(logits, reshape(scatterAdd(bonus, inputs.termCells, [logits.size]), logits.shape));
}
