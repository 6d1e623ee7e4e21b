import * as tf from '@tensorflow/tfjs';
import type { Program, Runnable, Tensors, Workspace } from './program.js';
import {
  mapValues,
  RESIDENT,
  type Feeds,
  type FloatTensor,
  type HostTensor,
  type Outputs,
} from './tensors.js';
import { onBackend } from './tracing/trace.js';

function upload({ data, shape }: HostTensor): tf.Tensor {
  return tf.tensor(data, shape);
}

function download(tensor: tf.Tensor): FloatTensor {
  return { data: tensor.dataSync<'float32'>(), shape: tensor.shape };
}

/** Runs programs operation by operation on a TensorFlow.js back end, always in float32. */
export class EagerWorkspace implements Workspace {
  private readonly resident: Tensors = {};

  constructor(private readonly backend: string) {}

  async compile(program: Program): Promise<Runnable> {
    return async (feeds) =>
      onBackend(this.backend, () => {
        const outputs: Outputs = {};
        tf.tidy(() => {
          const results = program.run(
            mapValues(program.inputs, (_, name) => this.resident[name] ?? upload(feeds[name])),
          );
          for (const [name, tensor] of Object.entries(results)) {
            if (name.startsWith(RESIDENT)) this.keep(name, tensor.clone());
            else outputs[name] = download(tensor);
          }
        });
        return outputs;
      });
  }

  async write(resident: Feeds): Promise<void> {
    onBackend(this.backend, () =>
      Object.entries(resident).forEach(([name, host]) => this.keep(name, upload(host))),
    );
  }

  async read(names: string[]): Promise<Outputs> {
    return Object.fromEntries(names.map((name) => [name, download(this.resident[name])]));
  }

  async close(): Promise<void> {
    tf.dispose(this.resident);
  }

  private keep(name: string, tensor: tf.Tensor): void {
    this.resident[name]?.dispose();
    this.resident[name] = tf.keep(tensor);
  }
}
