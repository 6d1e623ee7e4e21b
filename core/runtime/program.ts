import type { Tensor } from '@tensorflow/tfjs';
import type { Feeds, Outputs } from './tensors.js';

export interface InputSpec {
  /** A string names a length that may differ from run to run. `a+b` is the sum of two named earlier. */
  shape: (number | string)[];
  dtype: 'float32' | 'int32';
}

export type Tensors = Record<string, Tensor>;

/** Pure tensor code with its inputs. */
export interface Program {
  inputs: Record<string, InputSpec>;
  run(inputs: Tensors): Tensors;
}

/** A traced program: an ONNX model, and by name the large constants that it refers to. */
export interface Graph {
  model: Uint8Array;
  weights: Record<string, Uint8Array>;
}

/** Runs a program. Resident inputs need no feed, and resident outputs are not returned. */
export type Runnable = (feeds: Feeds) => Promise<Outputs>;

/** Programs on one device, and the tensors that stay there between runs. */
export interface Workspace {
  compile(program: Program): Promise<Runnable>;
  write(resident: Feeds): Promise<void>;
  read(names: string[]): Promise<Outputs>;
  /** Frees a run's outputs early, where that is possible. */
  discard?(outputs: Outputs): void;
  close(): Promise<void>;
}

export const OUTPUT_PREFIX = 'output:';

export function floatInput(...shape: InputSpec['shape']): InputSpec {
  return { shape, dtype: 'float32' };
}

export function intInput(...shape: InputSpec['shape']): InputSpec {
  return { shape, dtype: 'int32' };
}
