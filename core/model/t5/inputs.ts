import { floatInput, intInput, type InputSpec, type Tensors } from '../../runtime/program.js';
import { underPrefix } from '../../runtime/tensors.js';
import type { TokenRows } from './t5.js';

type Length = number | string;

/** The program inputs that `layout.ts` feeds for one side of the model. */
export function tokenRowInputs(
  side: string,
  rows: Length,
  length: Length,
  keys: Length,
): Record<string, InputSpec> {
  return {
    [`${side}.tokens`]: intInput(rows, length),
    [`${side}.buckets`]: intInput(rows, length, keys),
    [`${side}.mask`]: floatInput(rows, 1, length, keys),
  };
}

export function tokenRows(side: string, inputs: Tensors): TokenRows {
  const { tokens, buckets, mask } = underPrefix(`${side}.`, inputs);
  return { tokens, buckets, mask };
}
