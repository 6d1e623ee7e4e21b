import { join } from 'node:path';
import { copyIndex } from '../../storage/copy.js';
import type { Corpus } from './corpus.js';

export interface ModelFolder {
  folder: string;
  /** Where it goes under the snapshot's `models`. */
  relativePath: string;
}

/** Writes a consistent copy of the index, with these pretrained models, into a new or empty folder. */
export async function snapshot(
  corpus: Corpus,
  folder: string,
  models: readonly ModelFolder[] = [],
): Promise<void> {
  // Throws where there is nothing to copy.
  await corpus.read(() => undefined);
  const extras = models.map((model) => ({ from: model.folder, to: join('models', model.relativePath) }));
  await copyIndex(corpus.store, folder, extras);
}
