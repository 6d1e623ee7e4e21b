import { PdmrError } from '../../errors.js';
import type { FloatTensor } from '../../runtime/tensors.js';
import type { ModelFiles } from '../hub/index.js';
import { readConfig } from '../pretrained.js';
import { readWeightFiles } from '../safetensors.js';

export type BertJob = 'embed' | 'classify';

export interface BertConfig {
  hidden_size: number;
  hidden_act: string;
  num_attention_heads: number;
  num_hidden_layers: number;
  max_position_embeddings: number;
  layer_norm_eps: number;
  position_embedding_type?: string;
}

export async function readBertConfig(files: ModelFiles): Promise<BertConfig> {
  const config = await readConfig<BertConfig>(files, 'bert');
  if (config.hidden_act !== 'gelu' || (config.position_embedding_type ?? 'absolute') !== 'absolute') {
    throw new PdmrError(
      'UNSUPPORTED_MODEL',
      `The model ${files.name} is not a BERT with GELU and absolute positions. Use one that is.`,
    );
  }
  return config;
}

/** Under the same names whether or not the checkpoint has a head. */
export async function readBertWeights(files: ModelFiles): Promise<Record<string, FloatTensor>> {
  const tensors = Object.entries(await readWeightFiles(files.weights));
  return Object.fromEntries(tensors.map(([name, tensor]) => [name.replace(/^bert\./, ''), tensor]));
}
