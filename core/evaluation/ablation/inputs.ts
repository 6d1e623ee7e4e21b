import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import { globby } from 'globby';
import type { JudgedQuery, Label } from '../../contracts/documents.js';
import { readLabels } from '../../corpus/labels.js';
import { readJudgedQueries } from '../../corpus/queries.js';
import { statOf } from '../../corpus/text.js';
import { PdmrError } from '../../errors.js';
import { digest } from '../../plugin-host/fingerprints.js';
import { createRandom, permutation } from '../../random.js';

export interface DataOptions {
  /** The corpus: a BEIR folder, or anything else that `index` reads. */
  data: string;
  /** The labelled queries and the judged ones. Both come from `data` by default. */
  labels?: string;
  queries?: string;
  split?: string;
  /** Measure on a fixed random sample of this many queries. */
  sample?: number;
}

export interface Inputs {
  queries: JudgedQuery[];
  labels: Label[];
  /** Of their content, so that no result outlives the data that it came from. */
  digests: { corpusAndQueries: string; labels: string };
}

async function contentDigest(path: string): Promise<string> {
  const isFolder = (await statOf(path)).isDirectory();
  const files = isFolder ? await globby('**', { cwd: path, absolute: true }) : [path];
  const hash = createHash('sha256');
  for (const file of files.sort()) {
    hash.update(`\0${relative(path, file)}\0`);
    for await (const chunk of createReadStream(file)) hash.update(chunk as Buffer);
  }
  return hash.digest('hex');
}

export async function readInputs(
  options: DataOptions & { out: string },
  needsLabels: boolean,
): Promise<Inputs> {
  const { data, out, sample } = options;
  const toOut = relative(data, out);
  if (!toOut.startsWith('..') && !isAbsolute(toOut)) {
    throw new PdmrError('BAD_USAGE', `The output folder ${out} is inside the data set. Name one outside it.`);
  }
  const all = await readJudgedQueries(options.queries ?? data, options.split);
  const picked = permutation(all.length, createRandom(0)).subarray(0, sample).sort();
  const queries = Array.from(picked, (index) => all[index]);
  const labels = needsLabels ? await readLabels(options.labels ?? data) : [];
  const judgments = queries.map(({ id, text, grades }) => [id, text, [...grades]]);
  return {
    queries,
    labels,
    digests: { corpusAndQueries: digest(await contentDigest(data), judgments), labels: digest(labels) },
  };
}
