import { LIMITS, PdmrError, type Engine, type SearchOptions, type SearchResult } from '../../index.js';
import type { PageOptions } from './requests.js';

const MAX_BATCH = 32;
/** More than one, so that a slow kind of search, such as a reranked one, does not hold up the rest. */
const MAX_RUNNING = 4;

interface Job {
  query: string;
  signal?: AbortSignal;
  resolve(result: SearchResult): void;
  reject(error: unknown): void;
}

/** The queries that wait with equal options. */
interface Lane {
  options: SearchOptions;
  jobs: Job[];
}

/** Gathers the queries that arrive while the engine is at work into its next `searchMany`. */
export class Batcher {
  private readonly lanes = new Map<string, Lane>();
  private readonly running = new Set<string>();
  private scheduled = false;

  constructor(private readonly engine: Pick<Engine, 'searchMany'>) {}

  /** One page of results for each query. A query whose signal aborts while it waits is dropped. */
  async search(queries: string[], page: PageOptions, signal?: AbortSignal): Promise<SearchResult[]> {
    const { offset, filter, ranking, decoding, rerank = false, explain = false, prefix = false } = page;
    const k = offset + page.k;
    if (k * queries.length > LIMITS.k) {
      const message = `A request can rank ${LIMITS.k} documents in all. Lower k or offset, or send fewer queries.`;
      throw new PdmrError('LIMIT_EXCEEDED', message);
    }
    const options = { k, filter, ranking, decoding, rerank, explain, prefix };
    const key = JSON.stringify(options);
    const lane: Lane = this.lanes.get(key) ?? { options, jobs: [] };
    this.lanes.set(key, lane);
    const answers = queries.map(
      (query) =>
        new Promise<SearchResult>((resolve, reject) => lane.jobs.push({ query, signal, resolve, reject })),
    );
    this.schedule();
    return (await Promise.all(answers)).map((answer) => ({
      ...answer,
      results: answer.results.slice(offset),
    }));
  }

  /** Waits for no timer, only for the requests that have already arrived to be read. */
  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      this.startBatches();
    });
  }

  private startBatches(): void {
    for (const [key, lane] of this.lanes) {
      if (this.running.size === MAX_RUNNING) return;
      if (this.running.has(key)) continue;
      const jobs = lane.jobs.splice(0, Math.min(MAX_BATCH, Math.floor(LIMITS.k / lane.options.k!)));
      // What is left goes to the back, so that lanes take turns.
      this.lanes.delete(key);
      if (lane.jobs.length > 0) this.lanes.set(key, lane);
      this.running.add(key);
      void this.answer(jobs, lane.options).then(() => {
        this.running.delete(key);
        this.schedule();
      });
    }
  }

  private async answer(all: Job[], options: SearchOptions): Promise<void> {
    const jobs: Job[] = [];
    for (const job of all) {
      if (job.signal?.aborted) job.reject(new PdmrError('ABORTED', 'The client stopped waiting.'));
      else jobs.push(job);
    }
    if (jobs.length === 0) return;
    try {
      const results = await this.engine.searchMany(
        jobs.map(({ query }) => query),
        options,
      );
      jobs.forEach((job, i) => job.resolve(results[i]));
    } catch (error) {
      if (jobs.length === 1 || failsEveryQuery(error)) return jobs.forEach((job) => job.reject(error));
      for (const job of jobs) await this.answer([job], options);
    }
  }
}

/** These can take long to show, and would only show again. */
function failsEveryQuery(error: unknown): boolean {
  return error instanceof PdmrError && (error.code === 'INDEX_BUSY' || error.code === 'DOWNLOAD_FAILED');
}
