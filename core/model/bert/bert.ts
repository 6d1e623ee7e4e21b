import {
  add,
  div,
  gelu,
  layerNorm,
  maskBias,
  matMul,
  mul,
  reshape,
  rsqrt,
  square,
  sum,
  tanh,
  gather,
} from '../../runtime/ops.js';
import type { Tensor } from '../../runtime/ops.js';
import { floatInput, intInput, type Program, type Tensors } from '../../runtime/program.js';
import { attend, splitHeads } from '../attention.js';
import type { Weights } from '../weights.js';
import type { BertConfig, BertJob } from './config.js';

/** BERT with absolute positions, for inference. Hidden states are [rows * length, width]. */
class Bert {
  constructor(
    private readonly config: BertConfig,
    private readonly weights: Weights,
  ) {}

  /** Every input is [rows, length]. */
  encode({ tokens, positions, segments, mask }: Tensors): Tensor {
    const [rows, length] = tokens.shape;
    const { hidden_size: width, num_attention_heads: heads } = this.config;
    const table = (name: string, ids: Tensor): Tensor =>
      gather(this.weights.tensor(`embeddings.${name}.weight`), reshape(ids, [-1]));
    const words = this.weights.rows('embeddings.word_embeddings.weight', reshape(tokens, [-1]));
    const places = add(table('position_embeddings', positions), table('token_type_embeddings', segments));
    const bias = maskBias(reshape(mask, [rows, 1, 1, length]));

    let x = this.norm(add(words, places), 'embeddings');
    for (let index = 0; index < this.config.num_hidden_layers; index++) {
      const layer = `encoder.layer.${index}`;
      const [queries, keys, values] = ['query', 'key', 'value'].map((name) =>
        splitHeads(this.dense(x, `${layer}.attention.self.${name}`), rows, heads),
      );
      const attended = attend(mul(queries, (width / heads) ** -0.5), { keys, values }, bias);
      x = this.norm(
        add(x, this.dense(attended, `${layer}.attention.output.dense`)),
        `${layer}.attention.output`,
      );
      const inner = gelu(this.dense(x, `${layer}.intermediate.dense`));
      x = this.norm(add(x, this.dense(inner, `${layer}.output.dense`)), `${layer}.output`);
    }
    return x;
  }

  /** [rows, width]: the mean of each row's states, weighted by `pool` [rows, length]. */
  pooled(inputs: Tensors): Tensor {
    const [rows, length] = inputs.tokens.shape;
    const states = reshape(this.encode(inputs), [rows, length, this.config.hidden_size]);
    const total = reshape(matMul(reshape(inputs.pool, [rows, 1, length]), states), [rows, -1]);
    return div(total, sum(inputs.pool, -1, true));
  }

  dense(x: Tensor, name: string): Tensor {
    return add(this.weights.project(x, `${name}.weight`), this.weights.tensor(`${name}.bias`));
  }

  private norm(x: Tensor, name: string): Tensor {
    const [gain, bias] = ['weight', 'bias'].map((part) => this.weights.tensor(`${name}.LayerNorm.${part}`));
    return layerNorm(x, gain, bias, this.config.layer_norm_eps);
  }
}

/** Its one output has a row for each text: a vector of length 1, or a relevance logit. */
export function bertProgram(config: BertConfig, weights: Weights, job: BertJob): Program {
  const bert = new Bert(config, weights);
  const [ids, numbers] = [intInput('rows', 'length'), floatInput('rows', 'length')];
  return {
    inputs: { tokens: ids, positions: ids, segments: ids, mask: numbers, pool: numbers },
    run: (inputs) => {
      const pooled = bert.pooled(inputs);
      if (job === 'embed') return { result: mul(pooled, rsqrt(sum(square(pooled), -1, true))) };
      return { result: bert.dense(tanh(bert.dense(pooled, 'pooler.dense')), 'classifier') };
    },
  };
}
