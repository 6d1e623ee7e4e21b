import { randomUUID } from 'node:crypto';
import * as tf from '@tensorflow/tfjs';
import type { Graph, InputSpec, Program } from '../program.js';
import { mapValues } from '../tensors.js';
import { DynamicShapes } from './dynamic-shapes.js';
import { FUSED_KERNELS } from './fused-kernels.js';
import { GraphBuilder } from './graph-builder.js';
import { tracedOf, type Kernel, type Recording } from './kernel.js';
import { STANDARD_KERNELS } from './standard-kernels.js';

/** TensorFlow.js has one registry per process, which may hold several copies of this package. */
const BACKEND = `pdmr-onnx-${randomUUID()}`;
let recording: Recording | undefined;

/** A TensorFlow.js back end that computes nothing: its tensors are the names of graph values. */
class RecordingBackend extends tf.KernelBackend {
  override write(values: tf.backend_util.BackendValues, shape: number[], dtype: tf.DataType): object {
    return {
      value: recording!.graph.constant(
        dtype === 'int32' ? 'int32' : 'float32',
        shape,
        values as Float32Array,
      ),
    };
  }
  override disposeData(): boolean {
    return true;
  }
  override incRef(): void {}
  override refCount(): number {
    return 1;
  }
  override numDataIds(): number {
    return 0;
  }
  override floatPrecision(): 32 {
    return 32;
  }
  override dispose(): void {}
}

// The lowest priority, so that a host's own TensorFlow.js code never gets it by default.
tf.registerBackend(BACKEND, () => new RecordingBackend(), -1);
for (const [kernelName, kernel] of Object.entries<Kernel>({ ...STANDARD_KERNELS, ...FUSED_KERNELS })) {
  tf.registerKernel({
    kernelName,
    backendName: BACKEND,
    kernelFunc: ({ inputs, attrs }) => {
      const traced = mapValues(inputs as Record<string, tf.TensorInfo>, tracedOf);
      const { value, shape, dtype = 'float32' } = kernel(recording!, traced, attrs);
      recording!.graph.describe(value, {
        shape: recording!.shapes.named(shape),
        dtype: dtype as InputSpec['dtype'],
      });
      return { dataId: { value }, shape, dtype };
    },
  });
}

export function isTracing(): boolean {
  return recording !== undefined;
}

/** Runs synchronous tensor code on a back end that starts synchronously, then restores the one before. */
export function onBackend<Result>(backend: string, run: () => Result): Result {
  const before = tf.getBackend();
  void tf.setBackend(backend);
  try {
    return run();
  } finally {
    if (before) void tf.setBackend(before);
    else tf.engine().backendName = before;
    if (!before) Reflect.set(tf.engine(), 'backendInstance', null);
  }
}

/** Runs a program once, without data, and returns what it did as an ONNX graph. */
export function trace(program: Program, name = 'graph'): Promise<Graph> {
  const graph = new GraphBuilder(name);
  const shapes = new DynamicShapes(graph);
  let outputs: Record<string, string> = {};
  recording = { graph, shapes, addends: new Map() };
  try {
    onBackend(BACKEND, () =>
      tf.tidy(() => {
        const inputs = mapValues(program.inputs, (spec, input) => {
          const shape = shapes.traced(input, spec.shape);
          graph.input(input, { ...spec, shape: shapes.named(shape) });
          return tf.engine().makeTensorFromTensorInfo({ dataId: { value: input }, shape, dtype: spec.dtype });
        });
        outputs = mapValues(program.run(inputs), (tensor) => tracedOf(tensor).value);
      }),
    );
  } finally {
    recording = undefined;
  }
  return graph.finish(outputs);
}
