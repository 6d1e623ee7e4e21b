import { coalesced } from '../../concurrency.js';
import type { GenerateOptions, TextGenerator } from '../../contracts/plugin.js';
import { createRandom, type Random } from '../../random.js';
import type { Runnable } from '../../runtime/program.js';
import { rowOf, stackRows } from '../../runtime/tensors.js';
import { topIndices } from '../../top.js';
import { PrefixTree } from '../prefix-tree.js';
import type { Tokenizer } from '../tokenizer.js';
import type { T5Config } from './config.js';
import { RowBatch } from './row-batch.js';
import type { T5Part } from './session.js';

const MAX_PROMPT_TOKENS = 511;
/** Bounds the [samples, vocabulary] matrix of one step. */
const SAMPLES_PER_BATCH = 96;

interface Request extends GenerateOptions {
  prompt: string;
}

/** A prompt's samples so far. Each step of decoding adds one step to the tree for each, ended or not. */
interface Writing extends Request {
  tree: PrefixTree;
  random: Random;
  written: number[][];
}

function sampleToken(logProbs: Float32Array, topK: number, random: Random): number {
  const likeliest = topIndices(logProbs, topK);
  const chances = likeliest.map((token) => Math.exp(logProbs[token]));
  let left = random() * chances.reduce((sum, chance) => sum + chance);
  return likeliest.find((_, rank) => (left -= chances[rank]) <= 0) ?? likeliest[0];
}

/** Samples free text from T5. A prompt's samples share one encoder pass, and concurrent prompts share steps. */
export class T5Generator implements TextGenerator {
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
    return (await this.together([{ ...options, prompt }]))[0];
  }

  private readonly together = coalesced(async (requests: Request[]) => {
    const all = requests.map((request) => ({
      ...request,
      tree: new PrefixTree(this.config.startToken, request.samples),
      random: createRandom(request.seed),
      written: Array.from({ length: request.samples }, (): number[] => []),
    }));
    for (const samples of new Set(requests.map((request) => request.samples))) {
      const alike = all.filter((writing) => writing.samples === samples && this.goesOn(writing));
      while (alike.length > 0) await this.write(alike.splice(0, Math.ceil(SAMPLES_PER_BATCH / samples)));
    }
    return all.map(({ written }) => written);
  });

  private isOpen(tokens: number[], { maxTokens }: Writing): boolean {
    return tokens.length < maxTokens && tokens.at(-1) !== this.config.endToken;
  }

  private goesOn(writing: Writing): boolean {
    return writing.written.some((tokens) => this.isOpen(tokens, writing));
  }

  private async write(rows: Writing[]): Promise<void> {
    const { config, run } = this;
    const inputs = await this.tokenizer.encode(
      rows.map(({ prompt }) => prompt),
      MAX_PROMPT_TOKENS,
    );
    const batch = await RowBatch.start(
      config,
      run,
      inputs.map((tokens) => [...tokens, config.endToken]),
    );
    while (rows.length > 0) {
      const states = await batch.decode(rows.map(({ tree }) => tree));
      const open = rows
        .flatMap((writing) => writing.written.map((tokens) => ({ writing, tokens })))
        .map((sample, at) => ({ ...sample, state: rowOf(states, at) }))
        .filter(({ tokens, writing }) => this.isOpen(tokens, writing));
      const { logProbs } = await run.head({
        hidden: stackRows(
          open.map(({ state }) => state),
          config.width,
        ),
      });
      open.forEach(({ tokens, writing }, at) =>
        tokens.push(sampleToken(rowOf(logProbs, at), writing.topK, writing.random)),
      );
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
