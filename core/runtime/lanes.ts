import { setImmediate as nextTurn } from 'node:timers/promises';
import { OnnxSessions } from './onnx-sessions.js';
import type { Graph, Runnable } from './program.js';
import type { Feeds, Outputs } from './tensors.js';
import { WorkerWorkspace } from './worker-workspace.js';

/** Each lane holds a copy of the weights. */
const MOST_LANES = 4;
/** Work that ends sooner than this would end before another lane had loaded its graph. */
const HELP_AFTER_MS = 80;
/** A shorter run gains less from another lane than it costs to wake one. */
const LONG_RUN_MS = 7;

/**
 * Where a graph runs. `any`: in the first free lane. `here`: in the calling thread's lane, for feeds that cost more
 * to send than to use. `wide`: here, with all threads, for work that comes one large run at a time.
 */
export type Placement = 'any' | 'here' | 'wide';

interface Helper {
  workspace: WorkerWorkspace;
  /** Runs and loads that it has been sent and has not finished. */
  busy: number;
}

interface Loaded {
  number: number;
  /** What its latest runs took. */
  ms: number;
  /** Until the helpers have been sent it. */
  unshared?: Graph;
  /** The number that each helper runs it by. */
  copies: Map<Helper, number>;
  sharing?: Promise<unknown>;
}

interface Job {
  loaded: Loaded;
  feeds: Feeds;
  settle(outputs: Promise<Outputs>): void;
}

function timed(loaded: Loaded, run: Promise<Outputs>): Promise<Outputs> {
  const started = performance.now();
  return run.finally(() => (loaded.ms += (performance.now() - started - loaded.ms) / 2));
}

/**
 * Runs graphs side by side on the CPU: one lane is the calling thread, and the others are threads that start once
 * there is enough work. These models' operators are too small to gain from being split among cores.
 */
export class Lanes {
  private readonly count: number;
  private readonly threadsPerLane: number;
  private readonly local: OnnxSessions;
  private readonly loaded = new Set<Loaded>();
  private readonly helpers: Helper[] = [];
  private readonly queue: Job[] = [];
  private isWorking = false;
  private workedMs = 0;

  constructor(private readonly threads: number) {
    this.count = Math.min(threads, MOST_LANES);
    this.threadsPerLane = Math.floor(threads / this.count);
    this.local = new OnnxSessions({ provider: 'cpu', threads });
  }

  async load(graph: Graph, placement: Placement): Promise<{ run: Runnable; close(): Promise<void> }> {
    const intraOpNumThreads = placement === 'wide' ? this.threads : this.threadsPerLane;
    const loaded: Loaded = {
      number: await this.local.load(graph, { intraOpNumThreads }),
      unshared: placement === 'any' && this.count > 1 ? graph : undefined,
      copies: new Map(),
      ms: 0,
    };
    this.loaded.add(loaded);
    return this.handleOf(loaded);
  }

  /** Apart from `load`, so that the closures do not keep the graph's bytes. */
  private handleOf(loaded: Loaded): { run: Runnable; close(): Promise<void> } {
    return {
      run: (feeds) =>
        new Promise((settle) => {
          this.queue.push({ loaded, feeds, settle });
          this.handOut();
          if (!this.isWorking) void this.work();
        }),
      close: () => this.unload(loaded),
    };
  }

  /** A helper gets a second job only while more wait, to keep it busy when this thread is. */
  private handOut(): void {
    for (const most of [1, 2]) {
      for (const helper of this.helpers) {
        const at = this.queue.findIndex(({ loaded }) => loaded.ms > LONG_RUN_MS && loaded.copies.has(helper));
        if (at < 0 || helper.workspace.hasStopped || helper.busy >= most || this.queue.length < most)
          continue;
        const [{ loaded, feeds, settle }] = this.queue.splice(at, 1);
        settle(this.occupy(helper, timed(loaded, helper.workspace.run(loaded.copies.get(helper)!, feeds))));
      }
    }
  }

  private occupy<Result>(helper: Helper, call: Promise<Result>): Promise<Result> {
    helper.busy++;
    return call.finally(() => {
      helper.busy--;
      this.handOut();
    });
  }

  /** Takes the jobs that no helper has, those that none can take first. */
  private async work(): Promise<void> {
    this.isWorking = true;
    await nextTurn();
    while (this.queue.length > 0) {
      const ownOnly = this.queue.findIndex(({ loaded }) => loaded.copies.size === 0);
      const [{ loaded, feeds, settle }] = this.queue.splice(Math.max(0, ownOnly), 1);
      if (loaded.unshared && loaded.ms > LONG_RUN_MS && this.workedMs > HELP_AFTER_MS)
        this.share(loaded, loaded.unshared);
      const outputs = timed(loaded, this.local.run(loaded.number, feeds));
      settle(outputs);
      await outputs.catch(() => undefined);
      if (loaded.ms > LONG_RUN_MS) this.workedMs += loaded.ms;
      this.handOut();
    }
    this.isWorking = false;
  }

  private share(loaded: Loaded, graph: Graph): void {
    loaded.unshared = undefined;
    const options = { provider: 'cpu', threads: this.threadsPerLane } as const;
    // Where a helper cannot start or has no room for the graph, this thread goes on without it.
    loaded.sharing = Promise.allSettled(
      Array.from({ length: this.count - 1 }, async (_, lane) => {
        const helper = (this.helpers[lane] ??= { workspace: new WorkerWorkspace(options), busy: 0 });
        const adopted = helper.workspace.adopt(graph).then((number) => loaded.copies.set(helper, number));
        await this.occupy(helper, adopted);
      }),
    );
  }

  private async unload(loaded: Loaded): Promise<void> {
    if (!this.loaded.delete(loaded)) return;
    loaded.unshared = undefined;
    await loaded.sharing;
    const copies = [...loaded.copies];
    loaded.copies.clear();
    await Promise.allSettled(copies.map(([{ workspace }, number]) => workspace.unload(number)));
    await this.local.unload(loaded.number);
    if (this.loaded.size > 0) return;
    this.workedMs = 0;
    await Promise.all(this.helpers.splice(0).map(({ workspace }) => workspace.close()));
  }
}
