import { availableParallelism } from 'node:os';
import type { DeviceName } from '../contracts/engine.js';
import { messageOf, PdmrError } from '../errors.js';
import type { SessionOptions } from './onnx-sessions.js';
import type { Graph, Runnable, Workspace } from './program.js';

const TENSORFLOW_PACKAGE = '@tensorflow/tfjs-node-gpu';

const REMEDIES = {
  cuda: 'Install CUDA 12 and cuDNN 9, then run `ONNXRUNTIME_NODE_INSTALL=cuda12 npm rebuild onnxruntime-node`',
  webgpu: 'Install a Vulkan, Metal or Direct3D 12 driver for your GPU',
  tensorflow: `Run \`npm install ${TENSORFLOW_PACKAGE}\` beside pdmr-engine`,
};

/** Graphs that were traced earlier, loaded to answer short requests on the calling thread. */
export interface LoadedGraphs<Name extends string> {
  run: Record<Name, Runnable>;
  close(): Promise<void>;
}

/** Where tensor code runs. Every back end is imported on first use. */
export class Device {
  readonly name: Exclude<DeviceName, 'auto'>;
  private readonly session: SessionOptions;

  constructor(name: DeviceName = 'auto', threads = availableParallelism()) {
    if (name !== 'auto' && name !== 'cpu' && !Object.hasOwn(REMEDIES, name)) {
      throw new PdmrError(
        'BAD_USAGE',
        `Unknown device "${name}". Use auto, cpu, ${Object.keys(REMEDIES).join(', ')}.`,
      );
    }
    if (!Number.isInteger(threads) || threads < 1 || threads > 1024) {
      throw new PdmrError('BAD_USAGE', `Threads must be a whole number from 1 to 1024, not ${threads}.`);
    }
    this.name = name === 'auto' ? 'cpu' : name;
    this.session = { provider: this.name === 'tensorflow' ? 'cpu' : this.name, threads };
  }

  /** Integer matrix products pay only on the CPU. */
  get prefersInt8(): boolean {
    return this.name === 'cpu';
  }

  /** For long work, which must leave the calling thread free. */
  async workspace(): Promise<Workspace> {
    await this.requireWorking();
    if (this.name === 'tensorflow')
      return new (await import('./eager-workspace.js')).EagerWorkspace('tensorflow');
    return new (await import('./worker-workspace.js')).WorkerWorkspace(this.session);
  }

  async load<Name extends string>(graphs: Record<Name, Graph>): Promise<LoadedGraphs<Name>> {
    await this.requireWorking();
    const sessions = new (await import('./onnx-sessions.js')).OnnxSessions(this.session);
    const run = {} as Record<Name, Runnable>;
    for (const name of Object.keys(graphs) as Name[]) {
      const loaded = await sessions.load(graphs[name]);
      run[name] = (feeds) => sessions.run(loaded, feeds);
    }
    return { run, close: () => sessions.close() };
  }

  private async requireWorking(): Promise<void> {
    if (this.name === 'cpu') return;
    try {
      if (this.name === 'tensorflow') await import(TENSORFLOW_PACKAGE);
      else await (await import('./probe.js')).probe(this.session);
    } catch (cause) {
      const reason = messageOf(cause).split('\n')[0];
      const message = `The ${this.name} device does not work here (${reason}). ${REMEDIES[this.name]}, or use --device cpu.`;
      throw new PdmrError('DEVICE_UNAVAILABLE', message, { cause });
    }
  }
}
