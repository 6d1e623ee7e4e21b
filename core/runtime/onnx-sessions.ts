import './no-telemetry.js';
import ort from 'onnxruntime-node';
import { discard } from './discard.js';
import { int8Saturates } from './int8-check.js';
import { OUTPUT_PREFIX, type Graph } from './program.js';
import {
  mapValues,
  RESIDENT,
  type Feeds,
  type FloatTensor,
  type HostTensor,
  type Outputs,
} from './tensors.js';

export interface SessionOptions {
  provider: 'cpu' | 'cuda' | 'webgpu';
  threads: number;
}

function typeOf(data: HostTensor['data']): 'float32' | 'int32' | 'uint8' {
  if (data instanceof Uint8Array) return 'uint8';
  return data instanceof Int32Array ? 'int32' : 'float32';
}

function toOrt(feeds: Feeds): Record<string, ort.Tensor> {
  return mapValues(feeds, ({ data, shape }) => new ort.Tensor(typeOf(data), data, shape));
}

function fromOrt({ data, dims }: ort.Tensor): FloatTensor {
  return { data: data as Float32Array, shape: [...dims] };
}

/** ONNX Runtime sessions on the calling thread, which each run blocks, and their resident tensors. */
export class OnnxSessions {
  protected readonly sessions = new Map<number, ort.InferenceSession>();
  private loads = 0;
  private readonly resident: Record<string, ort.Tensor> = {};
  /** Resident outputs, whose memory nothing else holds. */
  private readonly made = new WeakSet<ort.Tensor>();

  constructor(protected readonly options: SessionOptions) {}

  /** Returns the number to `run` it by. */
  async load({ model, weights }: Graph, options: ort.InferenceSession.SessionOptions = {}): Promise<number> {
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
      ...options,
    });
    this.sessions.set(this.loads, session);
    return this.loads++;
  }

  async unload(loaded: number): Promise<void> {
    const session = this.sessions.get(loaded);
    this.sessions.delete(loaded);
    await session?.release();
  }

  async run(loaded: number, feeds: Feeds): Promise<Outputs> {
    const session = this.sessions.get(loaded)!;
    const given = toOrt(feeds);
    const inputs = Object.fromEntries(
      session.inputNames.map((name) => [name, given[name] ?? this.resident[name]]),
    );
    const outputs: Outputs = {};
    for (const [output, tensor] of Object.entries(await session.run(inputs))) {
      const name = output.slice(OUTPUT_PREFIX.length);
      if (name.startsWith(RESIDENT)) {
        if (tensor.location === 'cpu') this.made.add(tensor);
        this.keep(name, tensor);
      } else outputs[name] = fromOrt(tensor);
    }
    return outputs;
  }

  async write(resident: Feeds): Promise<void> {
    for (const [name, tensor] of Object.entries(toOrt(resident))) this.keep(name, tensor);
  }

  async read(names: string[]): Promise<Outputs> {
    const outputs: Outputs = {};
    for (const name of names) outputs[name] = await this.download(this.resident[name]);
    return outputs;
  }

  async close(): Promise<void> {
    for (const tensor of Object.values(this.resident)) tensor.dispose();
    await Promise.all([...this.sessions.keys()].map((loaded) => this.unload(loaded)));
  }

  protected async download(tensor: ort.Tensor): Promise<FloatTensor> {
    return fromOrt(tensor);
  }

  /** A replaced tensor is freed at once: the garbage collector is late for host memory, and blind to a device's. */
  private keep(name: string, tensor: ort.Tensor): void {
    const old = this.resident[name];
    if (this.made.has(old)) discard(old.data as Float32Array);
    old?.dispose();
    this.resident[name] = tensor;
  }
}
