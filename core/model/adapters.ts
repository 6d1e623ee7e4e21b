import type { Random } from '../random.js';
import { add, matMul } from '../runtime/ops.js';
import { floatInput, type Program } from '../runtime/program.js';
import { zeros, type FloatTensor } from '../runtime/tensors.js';

// A frozen matrix [out, in] is adapted by `down` [in, rank] and then `up` [rank, out].
export const ADAPTER_DOWN = '.down';
export const ADAPTER_UP = '.up';

/** An adapter that changes nothing yet. */
export function createAdapter(
  name: string,
  [outputs, inputs]: number[],
  rank: number,
  random: Random,
): Record<string, FloatTensor> {
  const down = zeros([inputs, rank]);
  const bound = Math.sqrt(3 / inputs);
  for (let i = 0; i < down.data.length; i++) down.data[i] = (2 * random() - 1) * bound;
  return { [name + ADAPTER_DOWN]: down, [name + ADAPTER_UP]: zeros([rank, outputs]) };
}

export const MERGE_ADAPTER: Program = {
  inputs: { matrix: floatInput('out', 'in'), down: floatInput('in', 'rank'), up: floatInput('rank', 'out') },
  run: ({ matrix, down, up }) => ({ merged: add(matrix, matMul(up, down, true, true)) }),
};
