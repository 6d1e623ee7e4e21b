import type { Report } from '../../core/contracts/events.js';
import type { Completion } from './reply.js';

/** A plugin is not told when a run ends, so a pause this long stands for it. */
const QUIET_MS = 250;

/** Counts the tokens that the server bills, and reports the running total whenever the work pauses. */
export class UsageMeter {
  private readonly total = { requests: 0, prompt: 0, completion: 0, cached: 0 };
  private active = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly report: Report) {}

  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.active++;
    try {
      return await work();
    } finally {
      if (--this.active === 0) this.timer = setTimeout(() => this.flush(), QUIET_MS);
    }
  }

  addReply(completion: Completion): void {
    this.total.requests++;
    this.total.prompt += Number(completion?.usage?.prompt_tokens) || 0;
    this.total.completion += Number(completion?.usage?.completion_tokens) || 0;
  }

  addCached(): void {
    this.total.cached++;
  }

  /** Makes a pending report now. */
  flush(): void {
    if (!this.timer) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    const { requests, prompt, completion, cached } = this.total;
    if (requests + cached === 0) return;
    const message = `LLM use so far: ${prompt} prompt and ${completion} completion tokens in ${requests} replies, and ${cached} replies from the cache.`;
    this.report({ type: 'notice', level: 'info', message });
  }
}
