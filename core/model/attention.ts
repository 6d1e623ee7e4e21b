import { add, matMul, reshape, softmax, transpose, type Tensor } from '../runtime/ops.js';

/** Both [rows, heads, length, headWidth]. */
export interface KeysAndValues {
  keys: Tensor;
  values: Tensor;
}

/** [rows * length, heads * headWidth] -> [rows, heads, length, headWidth] */
export function splitHeads(x: Tensor, rows: number, heads: number): Tensor {
  return transpose(reshape(x, [rows, x.shape[0] / rows, heads, x.shape[1]! / heads]), [0, 2, 1, 3]);
}

/** Unscaled dot-product attention. `bias` broadcasts to [rows, heads, queries, keys]. */
export function attend(queries: Tensor, { keys, values }: KeysAndValues, bias: Tensor): Tensor {
  const [rows, heads, length, headWidth] = queries.shape;
  const mixed = matMul(softmax(add(matMul(queries, keys, false, true), bias)), values);
  return reshape(transpose(mixed, [0, 2, 1, 3]), [rows * length, heads * headWidth]);
}
