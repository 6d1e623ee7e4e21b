import type { JudgedQuery } from '../contracts/documents.js';
import { readSplit } from './benchmarks/data-sets.js';
import { judgePairs, readPairs } from './pairs.js';
import { badInput } from './problems.js';
import { statOf } from './text.js';

export { readQrels, type Qrels } from './benchmarks/qrels.js';
export { readQueries, type Query } from './query-file.js';

/** Reads one split of a data set's folder, or all of a file of pairs, whose documents may be URLs. */
export async function readJudgedQueries(path: string, split = 'test'): Promise<JudgedQuery[]> {
  const isFolder = (await statOf(path)).isDirectory();
  const queries = await (isFolder ? readSplit(path, split) : judgePairs(readPairs(path)));
  if (queries.length === 0) throw badInput(path, 'it holds no judged queries. Give each query a document.');
  return queries;
}
