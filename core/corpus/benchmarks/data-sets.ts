import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { FieldNames } from '../../contracts/engine.js';
import type { JudgedQuery } from '../../contracts/documents.js';
import { judgePairs, readPairs } from '../pairs.js';
import { UnusableFile, badInput, quoted, unreadable } from '../problems.js';
import { readQueries } from '../query-file.js';
import { readCorpusFile } from '../records/corpus-file.js';
import type { DocumentDraft } from '../records/documents.js';
import { firstOf, recordFormatOf } from '../records/records.js';
import { unzippedName } from '../text.js';
import { isNqRecord, readNqPages } from './nq.js';
import { readQrels, type Qrels } from './qrels.js';
import { topicNumber } from './trec.js';

export interface CorpusFile {
  name: string;
  read(): AsyncIterable<DocumentDraft>;
}

/** A folder in a benchmark's layout. */
export interface DataSet {
  /** The only files that hold documents. Absent where the layout leaves that open. */
  corpus?(fields: FieldNames): CorpusFile[];
  /** Files that hold queries and judgements, where there is no `corpus` to exclude them. */
  queryFiles?: string[];
  splits: Map<string, () => Promise<JudgedQuery[]>>;
}

export async function listFolder(folder: string): Promise<string[]> {
  try {
    return (await readdir(folder)).sort();
  } catch (error) {
    throw unreadable(folder, error);
  }
}

/** Where a file is there both plain and gzipped, the plain one sorts first. */
function findFile(names: string[], wanted: string): string | undefined {
  return names.find((name) => unzippedName(name) === wanted);
}

function requireFile(folder: string, names: string[], wanted: string): string {
  const name = findFile(names, wanted);
  if (name) return name;
  throw new UnusableFile(folder, `the data set lacks ${wanted}; put it in this folder`, 'SOURCE_UNAVAILABLE');
}

async function judge(queriesPath: string, qrelsPath: string, mayLackQueries = false): Promise<JudgedQuery[]> {
  const texts = new Map((await readQueries(queriesPath)).map(({ id, text }) => [id, text]));
  const judged: JudgedQuery[] = [];
  for (const [id, grades] of await readQrels(qrelsPath)) {
    const text = texts.get(id) ?? texts.get(topicNumber(id));
    if (text !== undefined) judged.push({ id, text, grades });
    else if (!mayLackQueries)
      throw badInput(qrelsPath, `query ${quoted(id)} is not in ${queriesPath}. Add it there.`);
  }
  return judged;
}

async function findBeir(folder: string, names: string[]): Promise<DataSet | undefined> {
  const hasQrels = names.includes('qrels');
  const parts = [hasQrels, findFile(names, 'corpus.jsonl'), findFile(names, 'queries.jsonl')];
  if (parts.filter(Boolean).length < 2) return undefined;
  const splits: DataSet['splits'] = new Map();
  for (const name of hasQrels ? await listFolder(join(folder, 'qrels')) : []) {
    if (!unzippedName(name).endsWith('.tsv')) continue;
    splits.set(unzippedName(name).slice(0, -'.tsv'.length), async () =>
      judge(join(folder, requireFile(folder, names, 'queries.jsonl')), join(folder, 'qrels', name)),
    );
  }
  return {
    splits,
    corpus: (fields) => {
      const name = requireFile(folder, names, 'corpus.jsonl');
      return [{ name, read: () => readCorpusFile(join(folder, name), fields, true) }];
    },
  };
}

function judgedDocuments(qrels: Qrels): Set<string> {
  return new Set([...qrels.values()].flatMap((grades) => [...grades.keys()]));
}

/** The subset of Mekonnen et al. (2025): the documents that a training query names. */
function findMsMarco(folder: string, names: string[]): DataSet | undefined {
  if (!findFile(names, 'msmarco-docs.tsv') && !findFile(names, 'msmarco-doctrain-qrels.tsv'))
    return undefined;
  const pathOf = (part: string): string => join(folder, requireFile(folder, names, `msmarco-${part}.tsv`));
  const subset = async (): Promise<Set<string>> => judgedDocuments(await readQrels(pathOf('doctrain-qrels')));
  const split = async (name: string): Promise<JudgedQuery[]> =>
    judge(pathOf(`doc${name}-queries`), pathOf(`doc${name}-qrels`));
  const devInSubset = async (): Promise<JudgedQuery[]> => {
    const kept = await subset();
    return (await split('dev'))
      .map((query) => ({ ...query, grades: new Map([...query.grades].filter(([id]) => kept.has(id))) }))
      .filter(({ grades }) => grades.size > 0);
  };
  async function* readSubset(): AsyncGenerator<DocumentDraft> {
    const kept = await subset();
    for await (const draft of readCorpusFile(pathOf('docs'), {}, true))
      if (kept.has(draft.id ?? '')) yield draft;
  }
  return {
    corpus: () => [{ name: requireFile(folder, names, 'msmarco-docs.tsv'), read: readSubset }],
    splits: new Map([
      ['train', () => split('train')],
      ['dev', devInSubset],
      ['test', devInSubset],
      ['dev-all', () => split('dev')],
    ]),
  };
}

async function findNqFiles(folder: string, names: string[], split: string): Promise<string[]> {
  const isInSplit = new RegExp(`(?<![a-z])${split}(?![a-z])`, 'i');
  const found: string[] = [];
  for (const name of names) {
    if (!isInSplit.test(name) || recordFormatOf(name) !== 'jsonl') continue;
    if (findFile(names, unzippedName(name)) !== name) continue;
    // An official name is enough, so that a damaged download is an error and not a smaller data set.
    if (/nq-(?:train|dev)/.test(name) && name.includes('simplified')) found.push(name);
    else {
      const { readJsonLines } = await import('../records/json.js');
      const first = await firstOf(readJsonLines(join(folder, name), false)).catch(() => undefined);
      if (first && isNqRecord(first.fields)) found.push(name);
    }
  }
  return found;
}

async function findNq(folder: string, names: string[]): Promise<DataSet | undefined> {
  const train = await findNqFiles(folder, names, 'train');
  const dev = await findNqFiles(folder, names, 'dev');
  if (train.length + dev.length === 0) return undefined;
  async function* pairsOf(files: string[]): ReturnType<typeof readPairs> {
    for (const name of files) yield* readPairs(join(folder, name));
  }
  const splits: DataSet['splits'] = new Map();
  if (train.length > 0) splits.set('train', () => judgePairs(pairsOf(train)));
  if (dev.length > 0) for (const name of ['dev', 'test']) splits.set(name, () => judgePairs(pairsOf(dev)));
  return {
    splits,
    corpus: () => {
      const seen = new Set<string>();
      return [...train, ...dev].map((name) => ({ name, read: () => readNqPages(join(folder, name), seen) }));
    },
  };
}

/** `topics.dl19.txt` and `qrels.dl19.txt` share the split `dl19`. */
function splitName(file: string): string {
  return unzippedName(file)
    .replace(/\.(?:txt|tsv|csv|jsonl?|trec)$/i, '')
    .replace(/topics?|queries|qrels?/i, '')
    .replace(/^[._-]+|[._-]+$/g, '');
}

function findTrec(folder: string, names: string[]): DataSet | undefined {
  const candidates = names.filter((name) => !/\.(?:md|html?|pdf|docx|py|[jt]s|sh)$/i.test(name));
  const qrels = candidates.filter((name) => /(?<![a-z])qrels?(?![a-z])/i.test(name));
  const topics = candidates.filter((name) => /(?<![a-z])(?:topics?|queries)(?![a-z])/i.test(name));
  if (qrels.length === 0 || topics.length === 0) return undefined;
  const splits: DataSet['splits'] = new Map();
  for (const name of qrels) {
    const partner =
      topics.length === 1 ? topics[0] : topics.find((file) => splitName(file) === splitName(name));
    if (partner)
      splits.set(splitName(name) || 'test', () => judge(join(folder, partner), join(folder, name), true));
  }
  const [only, ...others] = splits;
  if (only && others.length === 0 && !/train/i.test(only[0])) splits.set('test', only[1]);
  return { splits, queryFiles: [...topics, ...qrels] };
}

/** `names` is the folder's sorted listing. */
export async function findDataSet(folder: string, names: string[]): Promise<DataSet | undefined> {
  return (
    (await findBeir(folder, names)) ??
    findMsMarco(folder, names) ??
    (await findNq(folder, names)) ??
    findTrec(folder, names)
  );
}

export async function readSplit(folder: string, split: string): Promise<JudgedQuery[]> {
  const dataSet = await findDataSet(folder, await listFolder(folder));
  if (!dataSet) {
    throw badInput(
      folder,
      'this is no BEIR, NQ, MS MARCO or TREC folder. Name one, or a file of query and document pairs.',
    );
  }
  const read = dataSet.splits.get(split);
  if (read) return read();
  const known = [...dataSet.splits.keys()].join(', ') || 'none';
  throw badInput(
    folder,
    `the data set has no ${quoted(split)} split (it has: ${known}). Add its judgements.`,
  );
}
