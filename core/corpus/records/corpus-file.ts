import type { FieldNames } from '../../contracts/engine.js';
import { PdmrError } from '../../errors.js';
import { isDprRecord, readDprPassages } from '../benchmarks/dpr.js';
import { isNqRecord, readNqPages } from '../benchmarks/nq.js';
import { UnknownLayout, UnusableFile, badInput, quoted } from '../problems.js';
import { readHead, unzippedName } from '../text.js';
import { BODY_NAMES, documentShape, hasText, recordToDraft, type DocumentDraft } from './documents.js';
import { keyFinder, type FileRecord, type RecordShape } from './fields.js';
import { firstOf, readRecords, recordFormatOf } from './records.js';

const HEADERLESS_NAMES = new Set(['collection.tsv', 'msmarco-docs.tsv']);
const BODY_KEY = new RegExp(`"(?:_id|${BODY_NAMES.join('|')})"\\s*:`, 'i');

/** `package.json` and its kin are one object, and have a description. */
async function isLoneObject(path: string): Promise<boolean> {
  return recordFormatOf(path) === 'json' && !(await (await import('./json.js')).isJsonArray(path));
}

/** The first record of a file that was only found in a folder, and may be no corpus at all. */
async function peek(path: string, shape: RecordShape): Promise<FileRecord | undefined> {
  try {
    return await firstOf(readRecords(path, shape));
  } catch (error) {
    if (error instanceof UnusableFile || !(error instanceof PdmrError)) throw error;
    if (recordFormatOf(path) === 'table') throw error;
    if (!(await isLoneObject(path)) && BODY_KEY.test((await readHead(path)).text)) throw error;
    throw new UnknownLayout(path, 'it holds no JSON records');
  }
}

/** The documents of a JSON, JSONL, CSV or TSV file. `isNamed` says that the user meant it as a corpus. */
export async function* readCorpusFile(
  path: string,
  names: FieldNames,
  isNamed: boolean,
): AsyncGenerator<DocumentDraft> {
  const shape = documentShape(names, isNamed || HEADERLESS_NAMES.has(unzippedName(path)));
  const first = await (isNamed ? firstOf(readRecords(path, shape)) : peek(path, shape));
  if (!first) return;
  if (!names.text?.length && isNqRecord(first.fields)) return yield* readNqPages(path, new Set());
  if (!names.text?.length && isDprRecord(first.fields))
    return yield* readDprPassages(readRecords(path, shape));

  const find = keyFinder(first.fields);
  const needsBody = !isNamed && !names.text?.length && (await isLoneObject(path));
  if (!hasText(first, needsBody ? BODY_NAMES : shape.required)) {
    throw new UnknownLayout(isNamed ? first.origin : path, shape.mismatch);
  }
  if (!isNamed && find(['query']) && find(['document']) && !find(BODY_NAMES) && !names.text?.length) {
    throw new UnknownLayout(path, 'it holds queries and their documents; pass it to --labels');
  }
  if (recordFormatOf(path) === 'table') {
    const missing = [names.title, ...(names.text ?? [])].find((name) => name && find([name]) === undefined);
    if (missing) throw badInput(path, `it has no column ${quoted(missing)}. Correct the field's name.`);
  }
  for await (const record of readRecords(path, shape)) yield recordToDraft(record, names);
}
