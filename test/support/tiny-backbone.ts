import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { encodeSafetensors } from '../../core/model/safetensors.js';
import { createRandom } from '../../core/random.js';

const [WIDTH, HEADS, HEAD_WIDTH, INNER, LAYERS] = [32, 2, 8, 48, 2];
const LETTERS = [...'abcdefghijklmnopqrstuvwxyz'];

function tokenizer() {
  const pairs = LETTERS.flatMap((first) => LETTERS.map((second) => first + second));
  const singles = [...LETTERS, ...LETTERS.map((letter) => letter.toUpperCase()), ...'0123456789.,:?-'];
  const pieces = ['▁', ...singles, ...pairs, ...pairs.map((pair) => `▁${pair}`)];
  const sentinels = Array.from({ length: 100 }, (_, index) => `<extra_id_${99 - index}>`);
  const vocab = [
    ...['<pad>', '</s>', '<unk>'].map((token) => [token, 0]),
    ...pieces.map((piece) => [piece, -5]),
    ...sentinels.map((token) => [token, 0]),
  ];
  const metaspace = { type: 'Metaspace', replacement: '▁', prepend_scheme: 'always', split: true };
  return {
    version: '1.0',
    added_tokens: [],
    pre_tokenizer: { type: 'Sequence', pretokenizers: [{ type: 'WhitespaceSplit' }, metaspace] },
    decoder: metaspace,
    model: { type: 'Unigram', unk_id: 2, vocab },
  };
}

function weights(vocabulary, gated) {
  const random = createRandom(7);
  const tensors = {};
  const put = (name, shape, scale, centre = 0) => {
    const data = Float32Array.from(
      { length: shape[0] * (shape[1] ?? 1) },
      () => centre + (2 * random() - 1) * scale,
    );
    tensors[`${name}.weight`] = { data, shape };
  };
  const matrix = (name, outputs, inputs) => put(name, [outputs, inputs], inputs ** -0.5);
  const norm = (name) => put(name, [WIDTH], 0.1, 1);
  put('shared', [vocabulary, WIDTH], 4);
  if (gated) matrix('lm_head', vocabulary, WIDTH);
  for (const stack of ['encoder', 'decoder']) {
    norm(`${stack}.final_layer_norm`);
    put(`${stack}.block.0.layer.0.SelfAttention.relative_attention_bias`, [32, HEADS], 1);
    const attentions = stack === 'encoder' ? ['SelfAttention'] : ['SelfAttention', 'EncDecAttention'];
    for (let layer = 0; layer < LAYERS; layer++) {
      const part = (index) => `${stack}.block.${layer}.layer.${index}`;
      attentions.forEach((attention, index) => {
        norm(`${part(index)}.layer_norm`);
        for (const name of 'qkv') matrix(`${part(index)}.${attention}.${name}`, HEADS * HEAD_WIDTH, WIDTH);
        put(`${part(index)}.${attention}.o`, [WIDTH, HEADS * HEAD_WIDTH], index === 1 ? 4 : 0.25);
      });
      const last = part(attentions.length);
      norm(`${last}.layer_norm`);
      for (const name of gated ? ['wi_0', 'wi_1'] : ['wi'])
        matrix(`${last}.DenseReluDense.${name}`, INNER, WIDTH);
      matrix(`${last}.DenseReluDense.wo`, WIDTH, INNER);
    }
  }
  return tensors;
}

/** Writes a T5 with seeded random weights, small enough to train in a second. */
export function writeTinyBackbone(folder, { gated = true } = {}) {
  const words = tokenizer();
  const vocabulary = words.model.vocab.length;
  const config = {
    model_type: 't5',
    d_model: WIDTH,
    d_kv: HEAD_WIDTH,
    d_ff: INNER,
    num_heads: HEADS,
    num_layers: LAYERS,
    vocab_size: vocabulary,
    feed_forward_proj: gated ? 'gated-gelu' : 'relu',
    tie_word_embeddings: !gated,
    decoder_start_token_id: 0,
  };
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'config.json'), JSON.stringify(config));
  writeFileSync(join(folder, 'tokenizer.json'), JSON.stringify(words));
  writeFileSync(
    join(folder, 'model.safetensors'),
    Buffer.concat(encodeSafetensors(weights(vocabulary, gated))),
  );
  return folder;
}

const written = new Map();

/** The folder of a tiny T5, v1.1 unless `gated` is false. It lasts as long as this process. */
export function tinyBackbone({ gated = true } = {}) {
  if (!written.has(gated)) {
    const folder = mkdtempSync(join(tmpdir(), 'pdmr-tiny-t5-'));
    process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
    written.set(gated, writeTinyBackbone(folder, { gated }));
  }
  return written.get(gated);
}
