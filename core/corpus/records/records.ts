import { extensionOf } from '../text.js';
import type { FileRecord, RecordShape } from './fields.js';

type RecordFormat = 'jsonl' | 'json' | 'table';

const FORMATS = new Map<string, RecordFormat>([
  ['jsonl', 'jsonl'],
  ['ndjson', 'jsonl'],
  ['jsonlines', 'jsonl'],
  ['json', 'json'],
  ['csv', 'table'],
  ['tsv', 'table'],
  ['tab', 'table'],
]);

export function recordFormatOf(path: string): RecordFormat | undefined {
  return FORMATS.get(extensionOf(path));
}

/** Streams a file's records. One with an unknown extension is read as a table. */
export async function* readRecords(path: string, shape: RecordShape): AsyncGenerator<FileRecord> {
  const format = recordFormatOf(path);
  if (format === 'jsonl' || format === 'json') {
    const { isJsonArray, readJson, readJsonLines } = await import('./json.js');
    yield* format === 'json' || (await isJsonArray(path)) ? readJson(path, shape) : readJsonLines(path);
  } else yield* (await import('./table.js')).readTable(path, shape);
}

export async function firstOf<Item>(items: AsyncIterable<Item>): Promise<Item | undefined> {
  for await (const item of items) return item;
  return undefined;
}
