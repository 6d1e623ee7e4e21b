import { once } from 'node:events';
import { extname } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { SessionOptions } from './onnx-sessions.js';
import type { Program, Runnable, Workspace } from './program.js';
import type { Call, Reply } from './session-worker.js';
import type { Feeds, Outputs } from './tensors.js';
import { trace } from './tracing/trace.js';

/** Compiled programs on a thread of their own, since ONNX Runtime blocks the one that calls it. */
export class WorkerWorkspace implements Workspace {
  private readonly worker: Worker;
  private readonly exited: Promise<unknown>;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private calls = 0;
  private failure: string | undefined;

  constructor(options: SessionOptions) {
    const entry = new URL(`./session-worker${extname(import.meta.url)}`, import.meta.url);
    this.worker = new Worker(entry, { workerData: options });
    this.worker.on('message', (reply: Reply) => this.waiting.get(reply.id)?.(reply));
    this.exited = once(this.worker, 'exit')
      .then(
        () => 'The compute thread has stopped.',
        (error: Error) => error.message,
      )
      .then((error) => {
        this.failure = error;
        this.waiting.forEach((settle, id) => settle({ id, error }));
      });
  }

  async compile(program: Program): Promise<Runnable> {
    const loaded = await this.call<number>('load', await trace(program));
    return (feeds) => this.call('run', loaded, feeds);
  }

  write(resident: Feeds): Promise<void> {
    return this.call('write', resident);
  }

  read(names: string[]): Promise<Outputs> {
    return this.call('read', names);
  }

  async close(): Promise<void> {
    if (this.failure === undefined) await this.call('close');
    await this.exited;
  }

  private call<Result>(method: Call['method'], ...args: unknown[]): Promise<Result> {
    if (this.failure !== undefined) return Promise.reject(new Error(this.failure));
    const id = this.calls++;
    return new Promise((resolve, reject) => {
      this.waiting.set(id, ({ result, error }) => {
        this.waiting.delete(id);
        if (error === undefined) resolve(result as Result);
        else reject(new Error(error));
      });
      this.worker.postMessage({ id, method, args } satisfies Call);
    });
  }
}
