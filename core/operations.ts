import { AsyncLocalStorage } from 'node:async_hooks';
import { PdmrError, throwIfAborted } from './errors.js';
import { toPdmrError } from './indexing/errors.js';

/** The calls in progress on one engine. Each gets a signal that its caller, or closing the engine, can abort. */
export class Operations {
  private readonly running = new Map<AbortController, Promise<unknown>>();
  private readonly current = new AsyncLocalStorage<AbortSignal>();
  private closed = false;

  /** The signal of the call that the running code belongs to. */
  signal(): AbortSignal | undefined {
    return this.current.getStore();
  }

  async run<Result>(
    given: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    if (this.closed) throw new PdmrError('CLOSED', 'The engine is closed. Open another.');
    throwIfAborted(given);
    const controller = new AbortController();
    const abort = (): void => controller.abort(given!.reason);
    given?.addEventListener('abort', abort);
    try {
      const result = this.current.run(controller.signal, work, controller.signal);
      this.running.set(controller, result);
      return await result;
    } catch (error) {
      throw toPdmrError(error);
    } finally {
      given?.removeEventListener('abort', abort);
      this.running.delete(controller);
    }
  }

  /** Refuses new calls, aborts those in progress and waits for them. */
  async close(): Promise<void> {
    this.closed = true;
    for (const controller of this.running.keys()) controller.abort();
    await Promise.allSettled(this.running.values());
    this.current.disable();
  }
}
