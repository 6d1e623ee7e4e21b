import { readFile } from 'node:fs/promises';
import { messageOf, PdmrError } from '../errors.js';
import type { FloatTensor, FrozenMatrix } from '../runtime/tensors.js';
import type { ModelFiles } from './hub/index.js';

/** A model's weights by name. */
export type Parameters = (name: string) => FrozenMatrix;

export function parametersOf(tensors: Record<string, FloatTensor>, model: string): Parameters {
  return (name) => {
    if (!Object.hasOwn(tensors, name)) {
      throw new PdmrError(
        'UNSUPPORTED_MODEL',
        `The model ${model} has no weight ${name}. Use a model made for this job.`,
      );
    }
    return { ...tensors[name], name };
  };
}

/** A model's `config.json`, if the model is of the given type. */
export async function readConfig<Config>(files: ModelFiles, type: string): Promise<Config> {
  let config: { model_type?: string };
  try {
    config = JSON.parse(await readFile(files.config, 'utf8'));
  } catch (cause) {
    throw new PdmrError('UNSUPPORTED_MODEL', `Cannot read ${files.config}: ${messageOf(cause)}.`, { cause });
  }
  if (config.model_type !== type) {
    const message = `The model ${files.name} is of type ${config.model_type}. Name a ${type.toUpperCase()} model here.`;
    throw new PdmrError('UNSUPPORTED_MODEL', message);
  }
  return config as Config;
}
