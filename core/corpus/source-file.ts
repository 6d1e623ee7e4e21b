import { createHash } from 'node:crypto';
import { parse } from 'node:path';
import type { Document, Metadata } from '../contracts/documents.js';
import type { FieldNames } from '../contracts/engine.js';
import { PdmrError, throwIfAborted } from '../errors.js';
import { isTrecDocuments, readTrecDocuments } from './benchmarks/trec.js';
import { contentId } from './content-id.js';
import { PLAIN_TEXT, fileTypeOf, type FileType } from './files/file-types.js';
import { normaliseDocument } from './normalise-document.js';
import { UnusableFile } from './problems.js';
import { readCorpusFile } from './records/corpus-file.js';
import type { DocumentDraft } from './records/documents.js';
import { recordFormatOf } from './records/records.js';
import { checkText, extensionOf, readBytes, unzippedName } from './text.js';

/** `file` is the posix path inside the source, and empty where the source is that one file. */
export type SourceItem =
  | {
      kind: 'document';
      document: Document;
      file: string;
      /** `file:line`, or the file alone, for messages. */
      origin: string;
      /** The id comes from the file's path, so the document can be renamed. */
      wholeFile: boolean;
      fileHash?: string;
    }
  /** What was indexed from this file, or from anywhere under this folder, should be kept. */
  | { kind: 'skipped'; file: string; reason: string }
  | { kind: 'unchanged'; file: string };

export interface ReadOptions {
  /** Never read as part of a source. */
  indexFolder?: string;
  signal?: AbortSignal;
  /** Asked before a file that is one document is parsed. */
  isUnchanged?(file: string, fileHash: string): boolean | Promise<boolean>;
}

export interface SourceFile {
  path: string;
  file: string;
  /** The source's name and `file`: a whole file's id, and the `path` in metadata. */
  label: string;
}

const EMPTY = 'it is empty';

function toDocument(
  { title, text, metadata, line }: DocumentDraft,
  id: string,
  label: string,
  origin: string,
): Document {
  // Filters rely on `path`, so a document's own fields of these names move aside.
  const { path: ownPath, line: ownLine, ...others } = metadata;
  const all = { ...others, own_path: ownPath, own_line: ownLine, path: label, line };
  return normaliseDocument({ id, title, text, metadata: all as Metadata }, origin);
}

export async function* recordItems(
  { path, file, label }: SourceFile,
  drafts: AsyncIterable<DocumentDraft>,
): AsyncGenerator<SourceItem> {
  const copies = new Map<string, number>();
  const makeId = ({ title, text }: DocumentDraft): string => {
    const hash = contentId(title, text);
    const copy = (copies.get(hash) ?? 0) + 1;
    copies.set(hash, copy);
    return `${label}#${hash}${copy > 1 ? `-${copy}` : ''}`;
  };
  for await (const draft of drafts) {
    const origin = `${path}:${draft.line}`;
    const document = toDocument(draft, draft.id ?? makeId(draft), label, origin);
    yield { kind: 'document', document, file, origin, wholeFile: false };
  }
}

async function readWholeFile(
  { path, file, label }: SourceFile,
  type: FileType,
  options: ReadOptions,
): Promise<SourceItem> {
  const bytes = await readBytes(path, type.maxBytes);
  if (bytes.length === 0) throw new UnusableFile(path, EMPTY);
  const fileHash = createHash('sha256').update(bytes).digest('hex');
  if (await options.isUnchanged?.(file, fileHash)) return { kind: 'unchanged', file };
  const draft = await type.read(path, bytes);
  if (!draft.text.trim()) throw new UnusableFile(path, 'it has no text');
  const title = draft.title || parse(unzippedName(path)).name;
  try {
    const document = toDocument({ ...draft, title }, label, label, path);
    return { kind: 'document', document, file, origin: path, wholeFile: true, fileHash };
  } catch (error) {
    if (!(error instanceof PdmrError)) throw error;
    const reason = error.message.slice(`${path}: `.length, -1);
    throw new UnusableFile(path, reason, error.code === 'LIMIT_EXCEEDED' ? error.code : 'BAD_INPUT');
  }
}

/** A file's items. It throws `UnusableFile` before the first of them, or not at all. */
export async function* fileItems(
  source: SourceFile,
  fields: FieldNames,
  options: ReadOptions,
): AsyncGenerator<SourceItem> {
  const { path, file } = source;
  const type = fileTypeOf(path);
  const isTrec = type === PLAIN_TEXT && (await isTrecDocuments(path));
  if (type && !isTrec) return yield await readWholeFile(source, type, options);
  if (!isTrec && !recordFormatOf(path)) {
    const extension = extensionOf(path);
    throw new UnusableFile(
      path,
      extension ? `.${extension} is not a supported type` : 'it has no extension to tell its type',
    );
  }
  let isEmpty = true;
  for await (const item of recordItems(
    source,
    isTrec ? readTrecDocuments(path) : readCorpusFile(path, fields, file === ''),
  )) {
    // Bad bytes further on would otherwise leave half of the file indexed.
    if (isEmpty) await checkText(path, () => throwIfAborted(options.signal));
    isEmpty = false;
    yield item;
  }
  if (isEmpty) throw new UnusableFile(path, EMPTY);
}
