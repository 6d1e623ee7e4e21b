import type { Runnable } from '../../runtime/program.js';
import { mapValues, rowOf, scalar, stackRows, underPrefix, addPrefix, zeros } from '../../runtime/tensors.js';
import type { Feeds, FloatTensor } from '../../runtime/tensors.js';
import { PrefixTree } from '../prefix-tree.js';
import type { T5Config } from './config.js';
import { DecoderLayout, EncoderLayout } from './layout.js';

export type T5Part = 'encoder' | 'decoder' | 'head';

/** Bounds the memory of one pass's attention. */
const STEPS_PER_PASS = 256;

/** Decodes for one input. Callers grow `tree`, and each step goes through the decoder once. */
export class T5Session {
  readonly tree: PrefixTree;
  private readonly hidden: Float32Array[] = [];
  private past: Feeds;

  private constructor(
    private readonly config: T5Config,
    private readonly run: Record<T5Part, Runnable>,
    private readonly memory: Feeds,
  ) {
    this.tree = new PrefixTree(config.startToken);
    const empty = zeros([1, config.heads, 0, config.headWidth]);
    this.past = addPrefix(
      'past.',
      mapValues(underPrefix('memory.', memory), () => empty),
    );
  }

  static async start(
    config: T5Config,
    run: Record<T5Part, Runnable>,
    tokens: readonly number[],
  ): Promise<T5Session> {
    const feeds = new EncoderLayout(config, 1, tokens.length).place(tokens, 0, 0).feeds();
    return new T5Session(config, run, await run.encoder(feeds));
  }

  /** [steps, choices]: the log-probabilities of what follows each step. `choices` feeds a head over children. */
  async logProbs(steps: readonly number[], choices: Feeds = {}): Promise<FloatTensor> {
    while (this.hidden.length < this.tree.size) await this.decodeNewSteps();
    const hidden = stackRows(
      steps.map((step) => this.hidden[step]),
      this.config.width,
    );
    return (await this.run.head({ hidden, ...choices })).logProbs;
  }

  private async decodeNewSteps(): Promise<void> {
    const fed = this.hidden.length;
    const count = Math.min(this.tree.size - fed, STEPS_PER_PASS);
    const layout = new DecoderLayout(this.config, 1, count, fed).place(this.tree, 0, 0);
    const { hidden, ...past } = await this.run.decoder({
      ...this.memory,
      ...this.past,
      ...layout.feeds(),
      memoryMask: scalar(0),
    });
    this.past = past;
    for (let step = 0; step < count; step++) this.hidden.push(rowOf(hidden, step));
  }
}
