import { LIMITS } from '../limits.js';
import { isTrecTopics, readTrecTopics } from './benchmarks/trec.js';
import { checkLength } from './normalise-document.js';
import { badInput, quoted } from './problems.js';
import { keyFinder, valueAsId, valueAsText, type RecordShape } from './records/fields.js';
import { firstOf, readRecords, recordFormatOf } from './records/records.js';
import { readLines, statOf } from './text.js';

export interface Query {
  id: string;
  text: string;
}

export const QUERY_NAMES = [
  'query',
  'query_text',
  'question',
  'question_text',
  'search_query',
  'search_term',
  'q',
];
export const QUERY_ID_NAMES = ['query_id', 'qid', 'question_id', 'example_id', 'topic_id'];

const SHAPE: RecordShape = {
  required: [...QUERY_NAMES, 'text', 'title'],
  optional: [...QUERY_ID_NAMES, '_id', 'id'],
  headerless: (cells, delimiter) => {
    if (cells.length === 1) return ['query'];
    // A comma may as well be part of the query.
    return cells.length === 2 && (delimiter === '\t' || /^\S*\d$/.test(cells[0]))
      ? ['id', 'query']
      : undefined;
  },
  mismatch: 'it has no column of queries; name one "query"',
};

export function cleanQuery(value: unknown, origin: string): string {
  const text = valueAsText(value, 'query', origin).trim();
  checkLength(text.length, LIMITS.queryCharacters, 'query', origin);
  return text;
}

async function* readEntries(path: string): AsyncGenerator<{ id?: string; text: unknown; origin: string }> {
  if (!recordFormatOf(path)) {
    if (await isTrecTopics(path)) return yield* readTrecTopics(path);
    if (!(await firstOf(readLines(path)))?.text.trim().includes('\t')) {
      for await (const { text, line } of readLines(path)) yield { text, origin: `${path}:${line}` };
      return;
    }
  }
  for await (const { fields, origin } of readRecords(path, SHAPE)) {
    const find = keyFinder(fields);
    const [textKey, idKey] = [find(SHAPE.required), find(SHAPE.optional)];
    if (textKey === undefined) throw badInput(origin, 'the record has no "query" or "text" field. Add one.');
    yield { id: idKey && valueAsId(fields[idKey], origin), text: fields[textKey], origin };
  }
}

/** Queries that have no ids are numbered from 1. */
export async function readQueries(path: string): Promise<Query[]> {
  if ((await statOf(path)).isDirectory()) throw badInput(path, 'this is a folder. Name a file of queries.');
  const texts = new Map<string, string>();
  for await (const entry of readEntries(path)) {
    const id = entry.id ?? String(texts.size + 1);
    const text = cleanQuery(entry.text, entry.origin);
    if (!id || !text)
      throw badInput(entry.origin, `the ${id ? 'query' : 'id'} is empty. Fill it in, or remove the line.`);
    if ((texts.get(id) ?? text) !== text) {
      throw badInput(entry.origin, `another query has the id ${quoted(id)}. Give each its own.`);
    }
    texts.set(id, text);
  }
  if (texts.size === 0) throw badInput(path, 'it holds no queries. Put one on each line.');
  return Array.from(texts, ([id, text]) => ({ id, text }));
}
