import { PdmrError } from '../../errors.js';
import type { FloatTensor } from '../../runtime/tensors.js';
import type { ModelFiles } from '../hub/index.js';
import { readConfig } from '../pretrained.js';
import { readWeightFiles } from '../safetensors.js';

export interface T5Config {
  width: number;
  heads: number;
  headWidth: number;
  encoderLayers: number;
  decoderLayers: number;
  vocabulary: number;
  /** v1.1 and FLAN gate a GELU; v1.0 has a ReLU. */
  gated: boolean;
  /** v1.0 reads its output matrix off the embeddings, and scales the last hidden state for it. */
  tied: boolean;
  buckets: number;
  maxDistance: number;
  epsilon: number;
  startToken: number;
  endToken: number;
}

export const EMBEDDINGS = 'shared.weight';
export const OUTPUT_MATRIX = 'lm_head.weight';

interface HubConfig {
  d_model: number;
  d_kv: number;
  num_heads: number;
  num_layers: number;
  num_decoder_layers?: number;
  vocab_size: number;
  feed_forward_proj?: string;
  tie_word_embeddings?: boolean;
  scale_decoder_outputs?: boolean;
  relative_attention_num_buckets?: number;
  relative_attention_max_distance?: number;
  layer_norm_epsilon?: number;
  decoder_start_token_id?: number;
  eos_token_id?: number;
}

export async function readT5Config(files: ModelFiles): Promise<T5Config> {
  const config = await readConfig<HubConfig>(files, 't5');
  const feedForward = config.feed_forward_proj ?? 'relu';
  if (feedForward !== 'relu' && feedForward !== 'gated-gelu') {
    throw new PdmrError(
      'UNSUPPORTED_MODEL',
      `The model ${files.name} uses ${feedForward} layers. Use T5 v1.0 or v1.1.`,
    );
  }
  return {
    width: config.d_model,
    heads: config.num_heads,
    headWidth: config.d_kv,
    encoderLayers: config.num_layers,
    decoderLayers: config.num_decoder_layers ?? config.num_layers,
    vocabulary: config.vocab_size,
    gated: feedForward === 'gated-gelu',
    // transformers 5 saves every T5 as tied, and says which kind it is under another key.
    tied: config.scale_decoder_outputs ?? config.tie_word_embeddings ?? true,
    buckets: config.relative_attention_num_buckets ?? 32,
    maxDistance: config.relative_attention_max_distance ?? 128,
    epsilon: config.layer_norm_epsilon ?? 1e-6,
    startToken: config.decoder_start_token_id ?? 0,
    endToken: config.eos_token_id ?? 1,
  };
}

/** Leftovers in published checkpoints that the model never reads. */
const UNUSED_WEIGHT = /EncDecAttention\.relative_attention_bias|embed_tokens/;

/** A tied model's output matrix is listed too, as the same tensor. */
export async function readT5Weights(files: ModelFiles): Promise<Record<string, FloatTensor>> {
  const stored = await readWeightFiles(files.weights);
  const tensors = Object.fromEntries(Object.entries(stored).filter(([name]) => !UNUSED_WEIGHT.test(name)));
  const embeddings =
    stored[EMBEDDINGS] ?? stored['encoder.embed_tokens.weight'] ?? stored['decoder.embed_tokens.weight'];
  return embeddings ? { [OUTPUT_MATRIX]: embeddings, ...tensors, [EMBEDDINGS]: embeddings } : tensors;
}
