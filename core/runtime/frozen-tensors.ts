import type { Tensor } from '@tensorflow/tfjs';
import type { FrozenMatrix } from './tensors.js';

type Source = (matrix: FrozenMatrix) => Tensor;
let source: Source | undefined;

/** The device's copy of a frozen weight, while a workspace that keeps such copies runs a program. */
export function frozenTensor(matrix: FrozenMatrix): Tensor | undefined {
  return source?.(matrix);
}

export function withFrozenTensors<Result>(from: Source, run: () => Result): Result {
  source = from;
  try {
    return run();
  } finally {
    source = undefined;
  }
}
