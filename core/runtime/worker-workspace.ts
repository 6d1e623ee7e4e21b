import { PdmrError } from '../errors.js';
import { discard } from './discard.js';
import type { SessionOptions } from './onnx-sessions.js';
import { recognised } from './out-of-memory.js';
import type { Graph, Program, Runnable, Workspace } from './program.js';
import { processHost, threadHost, type SessionHost } from './session-hosts.js';
import type { Call, Reply } from './session-worker.js';
import type { Feeds, Outputs } from './tensors.js';

/** Compiled programs away from the calling thread, since ONNX Runtime blocks the one that runs it. */
export class WorkerWorkspace implements Workspace {
  private readonly host: SessionHost;
  private readonly exited: Promise<void>;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private calls = 0;
  private failure: Error | undefined;

  /** `env` adds to the environment of a GPU's process. */
  constructor(
    private readonly options: SessionOptions,
    env: NodeJS.ProcessEnv = {},
  ) {
    const onReply = (reply: Reply): void => this.waiting.get(reply.id)?.(reply);
    this.host =
      options.provider === 'cpu' ? threadHost(options, onReply) : processHost(options, onReply, env);
    this.exited = this.host.ended.then((reason) => {
      const message = `The ${options.provider} device stopped working (${reason}). Run \`pdmr-engine doctor\`.`;
      this.failure = new PdmrError('DEVICE_UNAVAILABLE', message, { cause: new Error(reason) });
      this.waiting.forEach((settle, id) => settle({ id, error: reason }));
    });
  }

  get hasStopped(): boolean {
    return this.failure !== undefined;
  }

  async compile(program: Program): Promise<Runnable> {
    const { trace } = await import('./tracing/trace.js');
    return this.load(await trace(program));
  }

  async load(graph: Graph): Promise<Runnable> {
    const loaded = await this.adopt(graph);
    return (feeds) => this.run(loaded, feeds);
  }

  /** Returns the number to `run` it by. */
  adopt(graph: Graph): Promise<number> {
    return this.options.provider === 'cpu' ? this.call('load', graph) : this.loadInParts(graph);
  }

  run(loaded: number, feeds: Feeds): Promise<Outputs> {
    return this.call('run', loaded, feeds);
  }

  unload(loaded: number): Promise<void> {
    return this.call('unload', loaded);
  }

  write(resident: Feeds): Promise<void> {
    return this.call('write', resident);
  }

  read(names: string[]): Promise<Outputs> {
    return this.call('read', names);
  }

  discard(outputs: Outputs): void {
    // Outputs from a process share their buffer with its other messages.
    if (this.options.provider === 'cpu') for (const { data } of Object.values(outputs)) discard(data);
  }

  async close(): Promise<void> {
    // A device that has failed has nothing left to free, and its error would hide the first one.
    await this.call('close').catch(() => undefined);
    this.host.setBusy(true);
    this.host.release();
    await this.exited;
  }

  /** One message between processes holds 2 GB at most. All are sent at once, so that no other load comes between. */
  private async loadInParts({ model, weights }: Graph): Promise<number> {
    const staged = Object.entries(weights).map((weight) => this.call('stage', ...weight));
    const [loaded] = await Promise.all([
      this.call<number>('load', { model, weights: {} }),
      Promise.all(staged),
    ]);
    return loaded;
  }

  private call<Result>(method: Call['method'], ...args: unknown[]): Promise<Result> {
    if (this.failure) return Promise.reject(this.failure);
    const id = this.calls++;
    return new Promise((resolve, reject) => {
      this.host.send({ id, method, args });
      this.host.setBusy(true);
      this.waiting.set(id, ({ result, error, lent = {} }) => {
        for (const [name, { data }] of Object.entries(lent)) (args[1] as Feeds)[name].data = data;
        this.waiting.delete(id);
        this.host.setBusy(this.waiting.size > 0);
        if (error === undefined) resolve(result as Result);
        else reject(this.failure ?? recognised(new Error(error)));
      });
    });
  }
}
