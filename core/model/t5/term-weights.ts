/** [width, 2]: turns an encoder state into the weights of its token's terms. */
export const TERM_HEAD = 'term_head.weight';

/** What a pair of tokens weighs beside a single one, before training. */
export const PAIR_WEIGHT = 0.5;

export function hasTermWeights(model: { softmax: string; termWeights?: boolean }): boolean {
  return model.softmax === 'children' && model.termWeights === true;
}
