import { setImmediate as nextTurn } from 'node:timers/promises';
import { coalesced } from '../../concurrency.js';
import type { GenerateOptions, TextGenerator } from '../../contracts/plugin.js';
import { throwIfAborted } from '../../errors.js';
import { createRandom, type Random } from '../../random.js';
import type { Runnable } from '../../runtime/program.js';
import { rowOf, stackRows, zeros } from '../../runtime/tensors.js';
import { PrefixTree } from '../prefix-tree.js';
import type { Tokenizer } from '../tokenizer.js';
import type { T5Config } from './config.js';
import { RowBatch } from './row-batch.js';
import type { T5Part } from './session.js';

const MAX_PROMPT_TOKENS = 511;
/** Enough rows for the products to run near their peak. Each prompt's keys and values take megabytes. */
const BATCH = { samples: 64, prompts: 16 };
/** So that two lanes have work while a third batch is being sampled. */
const BATCHES_AT_ONCE = 3;

/** A prompt's samples so far. Each step of decoding adds one step to the tree for each, ended or not. */
interface Writing extends GenerateOptions {
  input: number[];
  tree: PrefixTree;
  random: Random;
  written: number[][];
  settle(done: Promise<void>): void;
}

/** `logits` are the highest, highest first. Returns a rank. */
function sampleRank(logits: Float32Array, random: Random): number {
  const chances = Array.from(logits, (logit) => Math.exp(logit - logits[0]));
  let left = random() * chances.reduce((sum, chance) => sum + chance);
  return Math.max(
    0,
    chances.findIndex((chance) => (left -= chance) <= 0),
  );
}

/** Samples free text from T5. A prompt's samples share one encoder pass, and concurrent prompts share steps. */
export class T5Generator implements TextGenerator {
  private waiting: Writing[] = [];
  private running = 0;

  constructor(
    private readonly config: T5Config,
    private readonly tokenizer: Tokenizer,
    private readonly run: Record<T5Part, Runnable>,
  ) {}

  async generate(prompt: string, options: GenerateOptions): Promise<string[]> {
    const samples = await this.generateTokens(prompt, options);
    return Promise.all(samples.map((tokens) => this.tokenizer.decode(tokens)));
  }

  async generateTokens(prompt: string, options: GenerateOptions): Promise<number[][]> {
    const { startToken, endToken } = this.config;
    const [tokens] = await this.encode([prompt]);
    const written = Array.from({ length: options.samples }, (): number[] => []);
    if (written.length === 0) return written;
    await new Promise<void>((settle) => {
      const tree = new PrefixTree(startToken, options.samples);
      const input = [...tokens, endToken];
      this.waiting.push({ ...options, input, tree, random: createRandom(options.seed), written, settle });
      if (this.running < BATCHES_AT_ONCE) void this.work();
    });
    throwIfAborted(options.signal);
    return written;
  }

  private readonly encode = coalesced((prompts: string[]) =>
    this.tokenizer.encode(prompts, MAX_PROMPT_TOKENS),
  );

  private async work(): Promise<void> {
    this.running++;
    await nextTurn();
    while (this.waiting.length > 0) {
      const batch = this.takeBatch();
      const done = this.write(batch.filter((writing) => this.goesOn(writing)));
      for (const { settle } of batch) settle(done);
      await done.catch(() => undefined);
    }
    this.running--;
  }

  /** The prompt that has waited longest, and those nearest to it in length, so that little is padding. */
  private takeBatch(): Writing[] {
    const [{ samples, input }] = this.waiting;
    const distance = (other: Writing): number => Math.abs(other.input.length - input.length);
    const batch = this.waiting
      .filter((other) => other.samples === samples)
      .sort((a, b) => distance(a) - distance(b))
      .slice(0, Math.min(BATCH.prompts, Math.ceil(BATCH.samples / samples)));
    this.waiting = this.waiting.filter((other) => !batch.includes(other));
    return batch;
  }

  private isOpen(tokens: number[], { maxTokens, signal }: Writing): boolean {
    return !signal?.aborted && tokens.length < maxTokens && tokens.at(-1) !== this.config.endToken;
  }

  private goesOn(writing: Writing): boolean {
    return writing.written.some((tokens) => this.isOpen(tokens, writing));
  }

  private async write(rows: Writing[]): Promise<void> {
    const { config, run } = this;
    if (rows.length === 0) return;
    const batch = await RowBatch.start(
      config,
      run,
      rows.map(({ input }) => input),
    );
    const ranks = zeros([Math.min(config.vocabulary, Math.max(...rows.map(({ topK }) => topK)))]);
    while (rows.length > 0) {
      const states = await batch.decode(rows.map(({ tree }) => tree));
      const open = rows
        .flatMap((writing) => writing.written.map((tokens) => ({ writing, tokens })))
        .map((sample, at) => ({ ...sample, state: rowOf(states, at) }))
        .filter(({ tokens, writing }) => this.isOpen(tokens, writing));
      if (open.length === 0) return;
      const likeliest = await run.head({
        ranks,
        hidden: stackRows(
          open.map(({ state }) => state),
          config.width,
        ),
      });
      open.forEach(({ tokens, writing: { topK, random } }, at) => {
        const rank = sampleRank(rowOf(likeliest.logits, at).subarray(0, topK), random);
        tokens.push(rowOf(likeliest.tokens, at)[rank]);
      });
      for (const { tree, written } of rows) {
        const first = tree.size - written.length;
        written.forEach((tokens, sample) => tree.extend(first + sample, tokens.slice(-1)));
      }
      const kept = [...rows.keys()].filter((row) => this.goesOn(rows[row]));
      batch.keep(kept);
      rows = kept.map((row) => rows[row]);
    }
  }
}
