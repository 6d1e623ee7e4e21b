import type { GenerateOptions, TextGenerator } from '../../contracts/plugin.js';
import { createRandom, type Random } from '../../random.js';
import type { Runnable } from '../../runtime/program.js';
import { rowOf } from '../../runtime/tensors.js';
import { topIndices } from '../../top.js';
import type { Tokenizer } from '../tokenizer.js';
import type { T5Config } from './config.js';
import { T5Session, type T5Part } from './session.js';

const MAX_PROMPT_TOKENS = 511;

function sampleToken(logProbs: Float32Array, topK: number, random: Random): number {
  const likeliest = topIndices(logProbs, topK);
  const chances = likeliest.map((token) => Math.exp(logProbs[token]));
  let left = random() * chances.reduce((sum, chance) => sum + chance);
  return likeliest.find((_, rank) => (left -= chances[rank]) <= 0) ?? likeliest[0];
}

/** Samples free text from T5. A prompt's samples share one encoder pass and one prefix tree. */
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

  async generateTokens(
    prompt: string,
    { samples, maxTokens, topK, seed }: GenerateOptions,
  ): Promise<number[][]> {
    const [input] = await this.tokenizer.encode([prompt], MAX_PROMPT_TOKENS);
    const session = await T5Session.start(this.config, this.run, [...input, this.config.endToken]);
    const random = createRandom(seed);
    const written = Array.from({ length: samples }, () => ({ tokens: [] as number[], step: 0 }));
    let open = written;
    for (let length = 0; length < maxTokens && open.length > 0; length++) {
      for (const sample of open) sample.step = session.tree.extend(sample.step, sample.tokens.slice(-1));
      const logProbs = await session.logProbs(open.map(({ step }) => step));
      open.forEach(({ tokens }, row) => tokens.push(sampleToken(rowOf(logProbs, row), topK, random)));
      open = open.filter(({ tokens }) => tokens.at(-1) !== this.config.endToken);
    }
    return written.map(({ tokens }) => tokens);
  }
}
