import type { FieldNames } from '../../contracts/engine.js';
import { isPlainObject } from '../normalise-document.js';
import { badInput, quoted } from '../problems.js';
import {
  keyFinder,
  valueAsId,
  valueAsText,
  type Fields,
  type FileRecord,
  type RecordShape,
} from './fields.js';

/** A document as its file gives it. The source adds an id where there is none, and the path. */
export interface DocumentDraft {
  id?: string;
  title: string;
  text: string;
  metadata: Fields;
  line?: number;
}

const ID_NAMES = ['_id', 'id', 'docid', 'document_id', 'docno', 'corpus_id', 'passage_id', 'pid', 'uuid'];
const TITLE_NAMES = ['title', 'document_title', 'headline', 'heading', 'subject', 'name', 'question'];
export const URL_NAMES = ['url', 'document_url', 'link', 'uri', 'permalink'];
/** Names that mark a record as a document, wherever it is found. */
export const BODY_NAMES = ['text', 'contents', 'content', 'body', 'page_content', 'passage', 'document_text'];
const TEXT_NAMES = [...BODY_NAMES, 'article', 'document', 'abstract', 'answer', 'description', 'summary'];

const MS_MARCO_PASSAGE = ['id', 'text'];
const MS_MARCO_DOCUMENT = ['id', 'url', 'title', 'text'];

function textNames(names: FieldNames): readonly string[] {
  return names.text?.length ? names.text : TEXT_NAMES;
}

export function documentShape(names: FieldNames, mayLackHeader: boolean): RecordShape {
  const wanted = names.text?.length ? names.text : BODY_NAMES.slice(0, 4);
  return {
    required: textNames(names),
    optional: [...ID_NAMES, ...TITLE_NAMES, ...URL_NAMES, names.id ?? 'id', names.title ?? 'title'],
    headerless: (cells, delimiter) => {
      // An id has a digit; without one this is more likely a header of unknown names.
      if (!mayLackHeader || names.text?.length || delimiter !== '\t' || !/^\S*\d/.test(cells[0]))
        return undefined;
      if (cells.length === 2) return MS_MARCO_PASSAGE;
      return cells.length === 4 && /^\w+:\/\//.test(cells[1]) ? MS_MARCO_DOCUMENT : undefined;
    },
    mismatch: `it has no text field (${wanted.join(', ')}); name the right one with --text-field`,
  };
}

/** A string, or a list of paragraphs. */
function isProse(value: unknown): boolean {
  return Array.isArray(value) ? value.every((item) => typeof item === 'string') : !isPlainObject(value);
}

export function hasText({ fields }: FileRecord, names: readonly string[]): boolean {
  const key = keyFinder(fields)(names);
  return key !== undefined && isProse(fields[key]) && typeof fields[key] !== 'boolean';
}

export function recordToDraft({ fields, line, origin }: FileRecord, names: FieldNames): DocumentDraft {
  const find = keyFinder(fields);
  const used = new Set<string>();
  const take = (key: string | undefined): unknown => {
    if (key === undefined) return undefined;
    used.add(key);
    return fields[key];
  };

  const textKeys = (names.text?.length ? names.text.map((name) => find([name])) : [find(TEXT_NAMES)]).filter(
    (key) => key !== undefined,
  );
  if (textKeys.length === 0) {
    throw badInput(
      origin,
      `the record has no text among ${quoted(Object.keys(fields))}. Add it, or remove the line.`,
    );
  }
  const paragraphs = textKeys.flatMap(take).map((value) => valueAsText(value, 'text', origin));

  const idKey = find(names.id ? [names.id] : ID_NAMES);
  if (names.id && idKey === undefined) {
    throw badInput(origin, `the record has no field ${quoted(names.id)}. Add it, or correct --id-field.`);
  }
  const id = idKey === undefined ? undefined : valueAsId(take(idKey), origin);

  const titleKey = find(names.title ? [names.title] : TITLE_NAMES);
  const isOwnField = titleKey !== undefined && (names.title || !textKeys.includes(titleKey));
  const title = isOwnField ? valueAsText(take(titleKey), 'title', origin).trim() : '';

  const urlKey = find(URL_NAMES);
  const url = urlKey !== undefined && typeof fields[urlKey] === 'string' ? take(urlKey) : undefined;
  const nestedKey = find(['metadata', 'meta']);
  const nested =
    nestedKey !== undefined && isPlainObject(fields[nestedKey]) ? (take(nestedKey) as Fields) : {};
  const others = Object.fromEntries(Object.entries(fields).filter(([key]) => !used.has(key)));
  const metadata = { ...nested, ...others, ...(url ? { url } : {}) };
  return { id, title, text: paragraphs.filter(Boolean).join('\n\n'), metadata, line };
}
