import type { Label } from '../contracts/documents.js';
import { readSplit } from './benchmarks/data-sets.js';
import { readPairs, type Pair } from './pairs.js';
import { badInput } from './problems.js';
import { statOf } from './text.js';

async function* readTrainingPairs(folder: string): AsyncGenerator<Pair> {
  for (const { text, grades } of await readSplit(folder, 'train')) {
    for (const [document, grade] of grades) yield { query: text, document, grade, count: 1 };
  }
}

/** Reads a file of pairs, or a data set's train split and no other. The counts of repeated pairs add up. */
export async function readLabels(path: string): Promise<Label[]> {
  const pairs = (await statOf(path)).isDirectory() ? readTrainingPairs(path) : readPairs(path);
  const labels = new Map<string, Required<Label>>();
  for await (const { query, document, count, grade } of pairs) {
    if (grade <= 0) continue;
    const key = JSON.stringify([query, document]);
    labels.set(key, { query, document, count: count + (labels.get(key)?.count ?? 0) });
  }
  if (labels.size === 0) throw badInput(path, 'it holds no labels. Give each query a relevant document.');
  return [...labels.values()];
}
