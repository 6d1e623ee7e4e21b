// Lays sequences and prefix trees out as T5's inputs: who may attend to whom, and from how far.
import { integers, MASKED, zeros, type Feeds, type FloatTensor } from '../../runtime/tensors.js';
import type { PrefixTree } from '../prefix-tree.js';
import type { T5Config } from './config.js';

/** `distance` is how far the key lies before the query. */
function causalBucket(distance: number, buckets: number, maxDistance: number): number {
  const exact = buckets / 2;
  if (distance < exact) return distance;
  // The nudge makes exact powers land in the bucket that float32 arithmetic puts them in.
  const share = Math.log(distance / exact) / Math.log(maxDistance / exact) + 1e-9;
  return Math.min(exact + Math.floor(share * (buckets - exact)), buckets - 1);
}

function bidirectionalBucket(distance: number, { buckets, maxDistance }: T5Config): number {
  return causalBucket(Math.abs(distance), buckets / 2, maxDistance) + (distance < 0 ? buckets / 2 : 0);
}

function hiddenMask(shape: number[]): FloatTensor {
  const mask = zeros(shape);
  mask.data.fill(MASKED);
  return mask;
}

class Side {
  private readonly tokens: Int32Array;
  private readonly buckets: Int32Array;
  private readonly mask: FloatTensor;

  constructor(
    private readonly name: string,
    private readonly rows: number,
    readonly length: number,
    private readonly keys: number,
  ) {
    this.tokens = new Int32Array(rows * length);
    this.buckets = new Int32Array(rows * length * keys);
    this.mask = hiddenMask([rows, 1, length, keys]);
  }

  protected put(slot: number, token: number): void {
    this.tokens[slot] = token;
  }

  protected reveal(slot: number, key: number, bucket: number): void {
    this.buckets[slot * this.keys + key] = bucket;
    this.mask.data[slot * this.keys + key] = 0;
  }

  /** `renumber` maps tokens to the rows of a gathered part of the embeddings. */
  feeds(renumber?: (token: number) => number): Feeds {
    const { name, rows, length, keys } = this;
    return {
      [`${name}.tokens`]: integers(renumber ? this.tokens.map(renumber) : this.tokens, [rows, length]),
      [`${name}.buckets`]: { data: this.buckets, shape: [rows, length, keys] },
      [`${name}.mask`]: this.mask,
    };
  }
}

export class EncoderLayout extends Side {
  constructor(
    private readonly config: T5Config,
    rows: number,
    length: number,
  ) {
    super('encoder', rows, length, length);
  }

  place(tokens: readonly number[], row: number, offset: number): this {
    tokens.forEach((token, query) => {
      const slot = row * this.length + offset + query;
      this.put(slot, token);
      for (let key = 0; key < tokens.length; key++) {
        this.reveal(slot, offset + key, bidirectionalBucket(query - key, this.config));
      }
    });
    return this;
  }
}

export class DecoderLayout extends Side {
  /** `past` steps were fed earlier, and are there only as keys. */
  constructor(
    private readonly config: T5Config,
    rows: number,
    length: number,
    private readonly past = 0,
  ) {
    super('decoder', rows, length, past + length);
  }

  /** Each step sees its ancestors, at the distance that depth gives, so it equals the step of a plain sequence. */
  place(tree: PrefixTree, row: number, offset: number): this {
    const { buckets, maxDistance } = this.config;
    for (let step = this.past; step < Math.min(tree.size, this.past + this.length); step++) {
      const slot = row * this.length + offset + step - this.past;
      this.put(slot, tree.tokens[step]);
      for (let key = step, distance = 0; key >= 0; key = tree.parents[key], distance++) {
        this.reveal(slot, offset + key, causalBucket(distance, buckets, maxDistance));
      }
    }
    return this;
  }
}

/** Lets each packed tree see only its own query. */
export class MemoryLayout {
  readonly mask: FloatTensor;

  constructor(rows: number, steps: number, queryTokens: number) {
    this.mask = hiddenMask([rows, 1, steps, queryTokens]);
  }

  connect(
    row: number,
    [firstStep, stepCount]: [number, number],
    [firstToken, tokenCount]: [number, number],
  ): void {
    const [, , steps, queryTokens] = this.mask.shape;
    for (let step = firstStep; step < firstStep + stepCount; step++) {
      const start = (row * steps + step) * queryTokens + firstToken;
      this.mask.data.fill(0, start, start + tokenCount);
    }
  }
}
