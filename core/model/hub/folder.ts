import { createHash, type Hash } from 'node:crypto';
import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, PdmrError } from '../../errors.js';

export const CONFIG = 'config.json';
export const TOKENIZER = 'tokenizer.json';
export const WEIGHTS = 'model.safetensors';
export const SHARD_INDEX = 'model.safetensors.index.json';

export interface ModelPaths {
  folder: string;
  config: string;
  tokenizer: string;
  /** Safetensors files; several for a sharded model. */
  weights: string[];
}

/** The files of a model in `folder`. */
export function modelPathsIn(folder: string): ModelPaths {
  const sharded = !existsSync(join(folder, WEIGHTS)) && existsSync(join(folder, SHARD_INDEX));
  const weights = sharded ? shardNames(folder) : [WEIGHTS];
  const missing = [CONFIG, TOKENIZER, ...weights].filter((file) => !existsSync(join(folder, file)));
  if (missing.length > 0) {
    throw new PdmrError(
      'UNSUPPORTED_MODEL',
      `The model folder ${folder} has no ${missing.join(' or ')}. Save the model there as safetensors, with a fast tokenizer.`,
    );
  }
  return {
    folder,
    config: join(folder, CONFIG),
    tokenizer: join(folder, TOKENIZER),
    weights: weights.map((file) => join(folder, file)),
  };
}

export function shardNames(folder: string): string[] {
  try {
    const index = JSON.parse(readFileSync(join(folder, SHARD_INDEX), 'utf8')) as { weight_map: object };
    const names = [...new Set(Object.values(index.weight_map) as string[])].sort();
    // The names become local paths, so they must not lead out of the folder.
    if (names.length === 0 || !names.every((name) => /^[\w.-]+\.safetensors$/.test(name))) {
      throw new Error('it must name safetensors files beside it');
    }
    return names;
  } catch (cause) {
    const message = `The model's ${SHARD_INDEX} is not usable (${messageOf(cause)}). Choose another model.`;
    throw new PdmrError('UNSUPPORTED_MODEL', message, { cause });
  }
}

export async function digestOfFiles(paths: string[], hash: Hash = createHash('sha256')): Promise<string> {
  for (const path of paths) {
    for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 }))
      hash.update(chunk as Buffer);
  }
  return hash.digest('hex');
}
