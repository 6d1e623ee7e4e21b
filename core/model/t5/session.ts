import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Runnable } from '../../runtime/program.js';
import { lendable, rowOf, stackRows } from '../../runtime/tensors.js';
import type { Feeds, FloatTensor } from '../../runtime/tensors.js';
import { PrefixTree } from '../prefix-tree.js';
import type { T5Config } from './config.js';
import { DecoderLayout, EncoderLayout, MemoryLayout } from './layout.js';
import { Past } from './past.js';

export type T5Part = 'encoder' | 'decoder' | 'head';

type Span = [start: number, length: number];

/** Bounds the memory of one pass's attention. */
const STEPS_PER_PASS = 256;

/**
 * Decodes for one or a few inputs, packed into one row. Input `i` starts at step `i` of `tree`.
 * Callers grow the tree, and each step goes through the decoder once, with whatever others have added.
 */
export class T5Session {
  readonly tree: PrefixTree;
  private readonly hidden: Float32Array[] = [];
  private readonly past: Past;
  private pass: Promise<void> | undefined;

  private constructor(
    private readonly config: T5Config,
    private readonly run: Record<T5Part, Runnable>,
    /** All of the encoder's outputs. */
    private readonly memory: Feeds,
    readonly spans: Span[],
  ) {
    this.tree = new PrefixTree(config.startToken, spans.length);
    this.past = new Past(memory);
  }

  static async start(
    config: T5Config,
    run: Record<T5Part, Runnable>,
    ...inputs: (readonly number[])[]
  ): Promise<T5Session> {
    let total = 0;
    const spans = inputs.map(({ length }): Span => [(total += length) - length, length]);
    const layout = new EncoderLayout(config, 1, total);
    inputs.forEach((tokens, input) => layout.place(tokens, 0, spans[input][0]));
    return new T5Session(config, run, await run.encoder(layout.feeds()), spans);
  }

  /** [steps, choices]: the log-probabilities of what follows each step. `choices` feeds a head over children. */
  async logProbs(steps: readonly number[], choices: Feeds = {}): Promise<FloatTensor> {
    while (steps.some((step) => step >= this.hidden.length)) {
      await (this.pass ??= this.decodeNewSteps().finally(() => (this.pass = undefined)));
    }
    const { termWeights } = this.memory;
    const hidden = stackRows(
      steps.map((step) => this.hidden[step]),
      this.config.width,
    );
    return (await this.run.head({ hidden, ...choices, ...(termWeights && { termWeights }) })).logProbs;
  }

  private async decodeNewSteps(): Promise<void> {
    // Lets the other inputs' callers add their steps.
    if (this.spans.length > 1) await nextTurn();
    const fed = this.hidden.length;
    const count = Math.min(this.tree.size - fed, STEPS_PER_PASS);
    const layout = new DecoderLayout(this.config, 1, count, fed).place(this.tree, 0, 0);
    const [lastStart, lastLength] = this.spans.at(-1)!;
    const visible = new MemoryLayout(1, count, lastStart + lastLength);
    for (let step = 0; step < count; step++)
      visible.connect(0, [step, 1], this.spans[this.tree.roots[fed + step]]);
    const { termWeights: _forHead, ...memory } = this.memory;
    const { hidden, ...past } = await this.run.decoder({
      ...lendable({ ...memory, ...this.past.tensors }),
      ...layout.feeds(),
      memoryMask: visible.mask,
    });
    this.past.add(past, count);
    for (let step = 0; step < count; step++) this.hidden.push(rowOf(hidden, step));
  }
}
