import { setImmediate as nextTurn } from 'node:timers/promises';
import * as tf from '@tensorflow/tfjs';
import { withFrozenTensors } from './frozen-tensors.js';
import { recognised } from './out-of-memory.js';
import type { Program, Runnable, Tensors, Workspace } from './program.js';
import { mapValues, RESIDENT } from './tensors.js';
import type { Feeds, FloatTensor, FrozenMatrix, HostTensor, Outputs } from './tensors.js';
import { onBackend } from './tracing/trace.js';

function fromHost({ data, shape }: HostTensor): tf.Tensor {
  return tf.tensor(data, shape);
}

/** TensorFlow copies a host tensor to the GPU at every use, but leaves an operation's result there. */
function upload(host: HostTensor): tf.Tensor {
  return tf.tidy(() => tf.mul(fromHost(host), fromHost({ data: host.data.slice(0, 1).fill(1), shape: [] })));
}

function download(tensor: tf.Tensor): FloatTensor {
  return { data: tensor.dataSync<'float32'>(), shape: tensor.shape };
}

/** TensorFlow.js frees the activations that it saved for a gradient only if that gradient succeeds. */
function releaseTape(): void {
  for (const { saved } of tf.engine().state.activeTape?.splice(0) ?? []) tf.dispose(saved);
}

/** Runs programs operation by operation on a TensorFlow.js back end, always in float32. */
export class EagerWorkspace implements Workspace {
  private readonly resident: Tensors = {};
  private readonly frozen = new Map<Float32Array, tf.Tensor>();

  constructor(private readonly backend: string) {}

  async compile(program: Program): Promise<Runnable> {
    return async (feeds) => {
      // A run blocks this thread, so signals and requests get their turn first.
      await nextTurn();
      const outputs: Outputs = {};
      this.compute(() => {
        const inputs = mapValues(program.inputs, (_, name) => this.resident[name] ?? fromHost(feeds[name]));
        const results = Object.entries(withFrozenTensors(this.frozenTensor, () => program.run(inputs)));
        for (const [name, tensor] of results)
          if (!name.startsWith(RESIDENT)) outputs[name] = download(tensor);
        const kept = results.filter(([name]) => name.startsWith(RESIDENT));
        this.keep(mapValues(Object.fromEntries(kept), (tensor) => tf.clone(tensor)));
      });
      return outputs;
    };
  }

  async write(resident: Feeds): Promise<void> {
    this.compute(() => this.keep(mapValues(resident, upload)));
  }

  async read(names: string[]): Promise<Outputs> {
    return Object.fromEntries(names.map((name) => [name, download(this.resident[name])]));
  }

  async close(): Promise<void> {
    tf.dispose([this.resident, [...this.frozen.values()]]);
    this.frozen.clear();
  }

  private readonly frozenTensor = (matrix: FrozenMatrix): tf.Tensor => {
    if (!this.frozen.has(matrix.data)) this.frozen.set(matrix.data, tf.keep(upload(matrix)));
    return this.frozen.get(matrix.data)!;
  };

  private compute(run: () => void): void {
    try {
      onBackend(this.backend, () => tf.tidy(run));
    } catch (error) {
      releaseTape();
      throw recognised(error);
    }
  }

  private keep(tensors: Tensors): void {
    for (const [name, tensor] of Object.entries(tensors)) {
      this.resident[name]?.dispose();
      this.resident[name] = tf.keep(tensor);
    }
  }
}
