import ort from 'onnxruntime-node';
import { int8Saturates } from './int8-check.js';
import { OUTPUT_PREFIX, type Graph } from './program.js';
import { mapValues, RESIDENT, type Feeds, type FloatTensor, type Outputs } from './tensors.js';

export interface SessionOptions {
  provider: 'cpu' | 'cuda' | 'webgpu';
  threads: number;
}

function toOrt(feeds: Feeds): Record<string, ort.Tensor> {
  return mapValues(
    feeds,
    ({ data, shape }) => new ort.Tensor(data instanceof Int32Array ? 'int32' : 'float32', data, shape),
  );
}

function fromOrt({ data, dims }: ort.Tensor): FloatTensor {
  return { data: data as Float32Array, shape: [...dims] };
}

/** ONNX Runtime sessions on the calling thread, which each run blocks, and their resident tensors. */
export class OnnxSessions {
  private readonly sessions: ort.InferenceSession[] = [];
  private readonly resident: Record<string, ort.Tensor> = {};

  constructor(private readonly options: SessionOptions) {}

  /** Returns the number to `run` it by. */
  async load({ model, weights }: Graph): Promise<number> {
    const session = await ort.InferenceSession.create(model, {
      executionProviders: [this.options.provider],
      intraOpNumThreads: this.options.threads,
      externalData: Object.entries(weights).map(([path, data]) => ({ path, data })),
      // Shapes differ from run to run, so a planned layout would never be used twice.
      enableMemPattern: false,
      logSeverityLevel: 4,
      extra: {
        session: {
          // Each session has its own threads, and those of an idle one would spin on the next one's cores.
          force_spinning_stop: '1',
          x64quantprecision: int8Saturates() ? '1' : '0',
        },
      },
    });
    return this.sessions.push(session) - 1;
  }

  async run(loaded: number, feeds: Feeds): Promise<Outputs> {
    const session = this.sessions[loaded];
    const given = toOrt(feeds);
    const inputs = Object.fromEntries(
      session.inputNames.map((name) => [name, given[name] ?? this.resident[name]]),
    );
    const outputs: Outputs = {};
    for (const [output, tensor] of Object.entries(await session.run(inputs))) {
      const name = output.slice(OUTPUT_PREFIX.length);
      if (name.startsWith(RESIDENT)) this.resident[name] = tensor;
      else outputs[name] = fromOrt(tensor);
    }
    return outputs;
  }

  async write(resident: Feeds): Promise<void> {
    Object.assign(this.resident, toOrt(resident));
  }

  async read(names: string[]): Promise<Outputs> {
    return Object.fromEntries(names.map((name) => [name, fromOrt(this.resident[name])]));
  }

  async close(): Promise<void> {
    await Promise.all(this.sessions.splice(0).map((session) => session.release()));
  }
}
