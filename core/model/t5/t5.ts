import {
  add,
  concat,
  mul,
  relu,
  reshape,
  rmsNorm,
  tanhGelu,
  transpose,
  gather,
  type Tensor,
} from '../../runtime/ops.js';
import { attend, splitHeads, type KeysAndValues } from '../attention.js';
import type { Weights } from '../weights.js';
import { EMBEDDINGS, type T5Config } from './config.js';

/** One side's tokens, in rows that may each hold several sequences or trees. */
export interface TokenRows {
  /** [rows, length] */
  tokens: Tensor;
  /** [rows, length, keys]: the relative-position bucket of each pair. */
  buckets: Tensor;
  /** [rows, 1, length, keys]: 0 where a token may attend, very negative where not. */
  mask: Tensor;
}

/** T5 v1.0 and v1.1, without dropout. Hidden states are [rows * length, width]. */
export class T5 {
  constructor(
    private readonly config: T5Config,
    private readonly weights: Weights,
  ) {}

  /** `memory` is what each decoder layer attends to. */
  encode(input: TokenRows): { states: Tensor; memory: KeysAndValues[] } {
    const rows = input.tokens.shape[0];
    const bias = this.positionBias('encoder', input);
    let x = this.embed(input.tokens);
    for (let layer = 0; layer < this.config.encoderLayers; layer++) {
      const block = `encoder.block.${layer}.layer`;
      const normed = this.norm(x, `${block}.0.layer_norm`);
      const own = this.keysAndValues(normed, `${block}.0.SelfAttention`, rows);
      x = add(x, this.attention(normed, own, bias, `${block}.0.SelfAttention`));
      x = add(x, this.feedForward(x, `${block}.1`));
    }
    const states = this.norm(x, 'encoder.final_layer_norm');
    const memory = Array.from({ length: this.config.decoderLayers }, (_, layer) =>
      this.keysAndValues(states, `decoder.block.${layer}.layer.1.EncDecAttention`, rows),
    );
    return { states, memory };
  }

  /** `past` holds the keys and values of tokens fed earlier; `added` holds the new ones. */
  decode(
    input: TokenRows,
    memory: KeysAndValues[],
    memoryMask: Tensor,
    past?: KeysAndValues[],
  ): { hidden: Tensor; added: KeysAndValues[] } {
    const rows = input.tokens.shape[0];
    const bias = this.positionBias('decoder', input);
    const added: KeysAndValues[] = [];
    let x = this.embed(input.tokens);
    for (let layer = 0; layer < this.config.decoderLayers; layer++) {
      const block = `decoder.block.${layer}.layer`;
      const normed = this.norm(x, `${block}.0.layer_norm`);
      const own = this.keysAndValues(normed, `${block}.0.SelfAttention`, rows);
      added[layer] = own;
      const visible = past
        ? {
            keys: concat([past[layer].keys, own.keys], 2),
            values: concat([past[layer].values, own.values], 2),
          }
        : own;
      x = add(x, this.attention(normed, visible, bias, `${block}.0.SelfAttention`));
      const asking = this.norm(x, `${block}.1.layer_norm`);
      x = add(x, this.attention(asking, memory[layer], memoryMask, `${block}.1.EncDecAttention`));
      x = add(x, this.feedForward(x, `${block}.2`));
    }
    const hidden = this.norm(x, 'decoder.final_layer_norm');
    return { hidden: this.config.tied ? mul(hidden, this.config.width ** -0.5) : hidden, added };
  }

  private embed(tokens: Tensor): Tensor {
    return this.weights.rows(EMBEDDINGS, reshape(tokens, [-1]));
  }

  private norm(x: Tensor, name: string): Tensor {
    return rmsNorm(x, this.weights.tensor(`${name}.weight`), this.config.epsilon);
  }

  /** [rows, heads, length, keys], shared by all layers of a stack. */
  private positionBias(stack: 'encoder' | 'decoder', { buckets, mask }: TokenRows): Tensor {
    const table = this.weights.tensor(
      `${stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight`,
    );
    return add(transpose(gather(table, buckets), [0, 3, 1, 2]), mask);
  }

  private heads(x: Tensor, name: string, rows: number): Tensor {
    return splitHeads(this.weights.project(x, `${name}.weight`), rows, this.config.heads);
  }

  private keysAndValues(x: Tensor, name: string, rows: number): KeysAndValues {
    return { keys: this.heads(x, `${name}.k`, rows), values: this.heads(x, `${name}.v`, rows) };
  }

  private attention(x: Tensor, over: KeysAndValues, bias: Tensor, name: string): Tensor {
    const queries = this.heads(x, `${name}.q`, over.keys.shape[0]);
    return this.weights.project(attend(queries, over, bias), `${name}.o.weight`);
  }

  private feedForward(x: Tensor, layer: string): Tensor {
    const normed = this.norm(x, `${layer}.layer_norm`);
    const dense = (from: Tensor, name: string): Tensor =>
      this.weights.project(from, `${layer}.DenseReluDense.${name}.weight`);
    const inner = this.config.gated
      ? mul(tanhGelu(dense(normed, 'wi_0')), dense(normed, 'wi_1'))
      : relu(dense(normed, 'wi'));
    return dense(inner, 'wo');
  }
}
