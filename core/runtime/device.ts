import './no-telemetry.js';
import { availableParallelism } from 'node:os';
import type { DeviceName } from '../contracts/engine.js';
import { PdmrError } from '../errors.js';
import { findGpu } from './find-gpu.js';
import type { Lanes, Placement } from './lanes.js';
import type { Graph, Program, Runnable, Workspace } from './program.js';

export const DEVICES = ['cpu', 'cuda', 'webgpu', 'tensorflow'] as const;

/** Graphs that were traced earlier, loaded to answer short requests. */
export interface LoadedGraphs<Name extends string> {
  run: Record<Name, Runnable>;
  close(): Promise<void>;
}

interface GraphLoader {
  load(graph: Graph, placement: Placement): Promise<Runnable>;
  close(): Promise<void>;
}

/** For the CPU. A graph that is left out is `wide`. */
export type Placements<Name extends string> = Partial<Record<Name, Placement>>;

async function mapInTurn<Name extends string, From, To>(
  record: Record<Name, From>,
  convert: (value: From, name: Name) => Promise<To>,
): Promise<Record<Name, To>> {
  const converted = {} as Record<Name, To>;
  for (const name of Object.keys(record) as Name[]) converted[name] = await convert(record[name], name);
  return converted;
}

async function loadEach<Name extends string, Part>(
  parts: Record<Name, Part>,
  load: (part: Part, name: Name) => Promise<Runnable>,
  owner: { close(): Promise<void> },
): Promise<LoadedGraphs<Name>> {
  try {
    return { run: await mapInTurn(parts, load), close: () => owner.close() };
  } catch (error) {
    await owner.close();
    throw error;
  }
}

let foundGpu: ReturnType<typeof findGpu> | undefined;

/**
 * Where tensor code runs. Every back end is imported on first use. `auto` is the CPU, which answers a query
 * before a GPU would have started, and looks for a GPU only in `forLongWork`.
 */
export class Device {
  readonly name: (typeof DEVICES)[number];
  private lanes: Promise<Lanes> | undefined;

  constructor(
    private readonly asked: DeviceName = 'auto',
    private readonly threads = availableParallelism(),
  ) {
    if (asked !== 'auto' && !DEVICES.includes(asked)) {
      throw new PdmrError('BAD_USAGE', `Unknown device "${asked}". Use auto, ${DEVICES.join(', ')}.`);
    }
    if (!Number.isInteger(threads) || threads < 1 || threads > 1024) {
      throw new PdmrError('BAD_USAGE', `Threads must be a whole number from 1 to 1024, not ${threads}.`);
    }
    this.name = asked === 'auto' ? 'cpu' : asked;
  }

  /** Integer matrix products pay only on the CPU. */
  get prefersInt8(): boolean {
    return this.name === 'cpu';
  }

  get cpu(): Device {
    return this.name === 'cpu' ? this : new Device('cpu', this.threads);
  }

  /** The device for training and other bulk work: this one, unless `auto` finds a GPU. */
  async forLongWork(): Promise<Device> {
    const gpu = this.asked === 'auto' && (await (foundGpu ??= findGpu()));
    return gpu ? new Device(gpu, this.threads) : this;
  }

  /** On the device for long work. */
  async workspace(): Promise<Workspace> {
    const { name, threads } = await this.forLongWork();
    if (name === 'cpu')
      return new (await import('./worker-workspace.js')).WorkerWorkspace({ provider: name, threads });
    const { openGpu, openTensorflow } = await import('./open-workspace.js');
    return name === 'tensorflow' ? openTensorflow() : openGpu(name, threads);
  }

  /** TensorFlow cannot run a traced graph, so that device leaves them to the CPU. */
  async load<Name extends string>(
    graphs: Record<Name, Graph>,
    placements: Placements<NoInfer<Name>> = {},
  ): Promise<LoadedGraphs<Name>> {
    const loader = await this.graphLoader();
    return loadEach(graphs, (graph, name) => loader.load(graph, placements[name] ?? 'wide'), loader);
  }

  /** `cached` may return the graphs of an earlier trace. TensorFlow runs the programs themselves. */
  async loadPrograms<Name extends string>(
    build: () => Promise<Record<Name, Program>>,
    cached: (trace: () => Promise<Record<Name, Graph>>) => Promise<Record<Name, Graph>>,
    placements?: Placements<NoInfer<Name>>,
  ): Promise<LoadedGraphs<Name>> {
    if (this.name === 'tensorflow') {
      const [programs, workspace] = [await build(), await this.workspace()];
      return loadEach(programs, (program) => workspace.compile(program), workspace);
    }
    return this.load(
      await cached(async () => mapInTurn(await build(), (await import('./tracing/trace.js')).trace)),
      placements,
    );
  }

  private async graphLoader(): Promise<GraphLoader> {
    const { name, threads } = this;
    if (name === 'cuda' || name === 'webgpu')
      return (await import('./open-workspace.js')).openGpu(name, threads);
    if (name === 'tensorflow') await (await this.workspace()).close();
    const lanes = await (this.lanes ??= import('./lanes.js').then(({ Lanes }) => new Lanes(threads)));
    const closers: (() => Promise<void>)[] = [];
    return {
      async load(graph, placement) {
        const { run, close } = await lanes.load(graph, placement);
        closers.push(close);
        return run;
      },
      async close() {
        for (const close of closers.splice(0)) await close();
      },
    };
  }
}
