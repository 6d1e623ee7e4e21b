import { readFile } from 'node:fs/promises';
import type { Settings } from '../contracts/settings.js';
import type { ModelFiles } from '../model/hub/index.js';
import { parametersOf } from '../model/pretrained.js';
import { readT5Config, readT5Weights } from '../model/t5/config.js';
import { Tokenizer } from '../model/tokenizer.js';
import type { Recipe } from './trainables.js';

export interface Backbone extends Recipe {
  files: ModelFiles;
  tokenizer: Tokenizer;
}

export async function loadBackbone(
  files: ModelFiles,
  { model, training }: Pick<Settings, 'model' | 'training'>,
): Promise<Backbone> {
  const config = await readT5Config(files);
  const pretrained = await readT5Weights(files);
  const tokenizer = new Tokenizer(await readFile(files.tokenizer, 'utf8'));
  return {
    files,
    config,
    tokenizer,
    pretrained,
    parameters: parametersOf(pretrained, files.name),
    model,
    training,
  };
}
