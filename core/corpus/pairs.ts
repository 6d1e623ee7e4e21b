import type { JudgedQuery } from '../contracts/documents.js';
import { dprPassages, isDprRecord } from './benchmarks/dpr.js';
import { isNqRecord, nqPageIdOf } from './benchmarks/nq.js';
import { badInput, quoted } from './problems.js';
import { QUERY_ID_NAMES, QUERY_NAMES, cleanQuery } from './query-file.js';
import { URL_NAMES } from './records/documents.js';
import { keyFinder, valueAsId, type FileRecord, type RecordShape } from './records/fields.js';
import { readRecords } from './records/records.js';

export interface Pair {
  queryId?: string;
  query: string;
  /** An id or a URL. */
  document: string;
  count: number;
  grade: number;
}

/** A bare `id` comes last, because beside any of the others it numbers the row. */
const DOCUMENT_NAMES = [
  ...['document_id', 'docid', 'corpus_id', 'passage_id', 'pid', 'document', 'doc', 'documents', 'doc_ids'],
  ...['document_ids', 'clicked_url', ...URL_NAMES, 'page', 'path', '_id', 'id'],
];
const COUNT_NAMES = ['count', 'clicks', 'click_count', 'frequency'];
const GRADE_NAMES = ['relevance', 'relevant', 'grade', 'rel', 'label', 'clicked', 'score'];

const SHAPE: RecordShape = {
  required: [...QUERY_NAMES, 'text'],
  optional: [...DOCUMENT_NAMES, ...COUNT_NAMES, ...GRADE_NAMES, ...QUERY_ID_NAMES],
  headerless: (cells) => {
    if (cells.length === 2) return ['query', 'document'];
    return cells.length === 3 && /^\d+$/.test(cells[2].trim()) ? ['query', 'document', 'count'] : undefined;
  },
  mismatch:
    'it has no "query" column; add a header with "query" and "document", or name the folder that holds qrels',
};

function isBlank(value: unknown): boolean {
  return value === undefined || value === null || value === '';
}

function parseCount(value: unknown, origin: string): number {
  if (isBlank(value)) return 1;
  const text = String(value).trim();
  // `1.000` is one or a thousand, depending on who wrote it, so it matches neither form.
  if (/^\d{1,15}(?:[.,]00?)?$/.test(text)) return parseInt(text, 10);
  if (/^\d{1,3}(?:[,'\s]\d{3}){1,4}$/.test(text)) return Number(text.replace(/\D/g, ''));
  if (/^\d(?:\.\d+)?e\+?\d+$/i.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw badInput(origin, `the count is ${quoted(value)}. Write a whole number in plain digits.`);
}

function parseGrade(value: unknown, origin: string): number {
  if (isBlank(value) || /^(?:true|yes)$/i.test(String(value))) return 1;
  if (/^(?:false|no)$/i.test(String(value))) return 0;
  const grade = Number(value);
  if (Number.isFinite(grade)) return grade;
  throw badInput(origin, `the relevance is ${quoted(value)}. Write a number, with 0 for not relevant.`);
}

function documentsOf(record: FileRecord, find: ReturnType<typeof keyFinder>): string[] {
  const { fields, origin } = record;
  if (isNqRecord(fields)) return [nqPageIdOf(record)];
  if (isDprRecord(fields)) return dprPassages(record, 'positive_ctxs').map(({ id }) => id);
  const key = find(DOCUMENT_NAMES);
  if (key === undefined) throw badInput(origin, 'the record has no "document" or "url" field. Add one.');
  const urlKey = find(URL_NAMES);
  const value = isBlank(fields[key]) && urlKey ? fields[urlKey] : fields[key];
  return [value].flat().map((id) => valueAsId(id, origin));
}

/** A row with an empty query or document, such as a search with no click, gives no pair. */
export async function* readPairs(path: string): AsyncGenerator<Pair> {
  for await (const record of readRecords(path, SHAPE)) {
    const { fields, origin } = record;
    const find = keyFinder(fields);
    const valueOf = (names: readonly string[]): unknown => {
      const key = find(names);
      return key === undefined ? undefined : fields[key];
    };
    if (!find(SHAPE.required)) throw badInput(origin, 'the record has no "query" field. Add one.');
    const pair = {
      queryId: valueAsId(valueOf(QUERY_ID_NAMES), origin) || undefined,
      query: cleanQuery(valueOf(SHAPE.required), origin),
      count: parseCount(valueOf(COUNT_NAMES), origin),
      grade: parseGrade(valueOf(GRADE_NAMES), origin),
    };
    for (const document of new Set(documentsOf(record, find))) {
      if (pair.query && document && pair.count > 0) yield { ...pair, document };
    }
  }
}

/** Groups pairs by query id, or by text where they have none. */
export async function judgePairs(pairs: AsyncIterable<Pair>): Promise<JudgedQuery[]> {
  const queries = new Map<string, JudgedQuery>();
  for await (const { queryId, query, document, grade } of pairs) {
    const key = JSON.stringify([queryId, query]);
    const judged = queries.get(key) ?? {
      id: queryId ?? String(queries.size + 1),
      text: query,
      grades: new Map(),
    };
    judged.grades.set(document, Math.max(grade, judged.grades.get(document) ?? grade));
    queries.set(key, judged);
  }
  return [...queries.values()];
}
