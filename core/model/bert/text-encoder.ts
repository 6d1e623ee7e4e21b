import { coalesced, forEachAtOnce } from '../../concurrency.js';
import type { CrossEncoder, Embedder } from '../../contracts/plugin.js';
import type { Runnable } from '../../runtime/program.js';
import { rowOf, zeros, type Feeds } from '../../runtime/tensors.js';
import type { Tokenizer } from '../tokenizer.js';
import type { BertConfig } from './config.js';

/** What sentence-transformers gives MiniLM. */
const MAX_EMBEDDED_TOKENS = 256;
const MAX_QUERY_TOKENS = 64;
/** More make the products no quicker, and even one page of text should give work to two lanes. */
const TOKENS_PER_BATCH = 128;
/** More padding than this costs more than another batch. */
const MOST_PADDING = 40;
const BATCHES_AT_ONCE = 16;

/** Token lists that become `[CLS] first [SEP] second [SEP]`. */
type Segments = number[][];

/** Embeds texts or scores pairs, according to the graph that it is given. */
export class TextEncoder implements Embedder, CrossEncoder {
  readonly dimensions: number;
  private readonly start: number;
  private readonly separator: number;

  constructor(
    private readonly config: BertConfig,
    private readonly tokenizer: Tokenizer,
    private readonly run: Runnable,
  ) {
    this.dimensions = config.hidden_size;
    [this.start, this.separator] = ['[CLS]', '[SEP]'].map((token) => tokenizer.idOf(token));
  }

  /** Calls made at the same time share batches. */
  readonly embed = coalesced((texts: string[]) => this.embedAll(texts));

  private async embedAll(texts: readonly string[]): Promise<Float32Array[]> {
    const room = Math.min(MAX_EMBEDDED_TOKENS, this.config.max_position_embeddings) - 2;
    // Several guides ask for the same query.
    const distinct = [...new Set(texts)];
    const vectors = await this.encode(
      (await this.tokenizer.encode(distinct, room)).map((tokens) => [tokens]),
      'all',
    );
    const byText = new Map(distinct.map((text, index) => [text, vectors[index]]));
    return texts.map((text) => byText.get(text)!.slice());
  }

  async score(pairs: readonly (readonly [string, string])[]): Promise<number[]> {
    const room = this.config.max_position_embeddings - 3;
    const queries = await this.tokenizer.encode(
      pairs.map(([query]) => query),
      MAX_QUERY_TOKENS,
    );
    const passages = await this.tokenizer.encode(
      pairs.map(([, passage]) => passage),
      room,
    );
    const inputs = queries.map((query, index) => [query, passages[index].slice(0, room - query.length)]);
    return (await this.encode(inputs, 'first')).map(([logit]) => logit);
  }

  /** Batches inputs of like length, so that little is padding. */
  private async encode(inputs: Segments[], pool: 'all' | 'first'): Promise<Float32Array[]> {
    const lengths = inputs.map((segments) =>
      segments.reduce((length, tokens) => length + tokens.length + 1, 1),
    );
    const longestFirst = [...inputs.keys()].sort((a, b) => lengths[b] - lengths[a]);
    const results = new Array<Float32Array>(inputs.length);
    const batches: number[][] = [];
    for (let next = 0; next < inputs.length;) {
      const length = lengths[longestFirst[next]];
      let padding = 0;
      const batch = longestFirst
        .slice(next, next + Math.ceil(TOKENS_PER_BATCH / length))
        .filter((index) => (padding += length - lengths[index]) <= MOST_PADDING);
      batches.push(batch);
      next += batch.length;
    }
    await forEachAtOnce(batches, BATCHES_AT_ONCE, async (batch) => {
      const { result } = await this.run(
        this.feeds(
          batch.map((index) => inputs[index]),
          lengths[batch[0]],
          pool,
        ),
      );
      batch.forEach((index, row) => (results[index] = rowOf(result, row)));
    });
    return results;
  }

  private feeds(batch: Segments[], length: number, pool: 'all' | 'first'): Feeds {
    const shape = [batch.length, length];
    const [tokens, positions, segments] = [0, 1, 2].map(() => ({
      data: new Int32Array(batch.length * length),
      shape,
    }));
    const [mask, first] = [zeros(shape), zeros(shape)];
    batch.forEach((parts, row) => {
      let slot = row * length;
      first.data[slot] = 1;
      parts.forEach((part, segment) => {
        for (const token of [...(segment === 0 ? [this.start] : []), ...part, this.separator]) {
          tokens.data[slot] = token;
          positions.data[slot] = slot - row * length;
          segments.data[slot] = segment;
          mask.data[slot++] = 1;
        }
      });
    });
    return { tokens, positions, segments, mask, pool: pool === 'all' ? mask : first };
  }
}
