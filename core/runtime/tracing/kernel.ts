import type { DataType, TensorInfo } from '@tensorflow/tfjs';
import type { DynamicShapes } from './dynamic-shapes.js';
import type { GraphBuilder } from './graph-builder.js';

export interface Recording {
  graph: GraphBuilder;
  shapes: DynamicShapes;
  /** For a value that is mostly zeros or repeats, how to add it to another without making it whole. */
  addends: Map<string, (onto: string) => string>;
}

/** A tensor while tracing: a graph value in place of data. */
export interface Traced {
  value: string;
  shape: number[];
  dtype?: DataType;
}

/** Records one TensorFlow.js kernel as ONNX nodes. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- every kernel has attributes of its own
export type Kernel = (recording: Recording, inputs: Record<string, Traced>, attributes: any) => Traced;

export function tracedOf({ dataId, shape, dtype }: TensorInfo): Traced {
  return { value: (dataId as { value: string }).value, shape, dtype };
}
