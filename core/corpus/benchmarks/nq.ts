import { OutlineWriter } from '../files/outline.js';
import { badInput } from '../problems.js';
import type { DocumentDraft } from '../records/documents.js';
import { valueAsText, type Fields, type FileRecord } from '../records/fields.js';

const TAG = /<(\/?)([A-Z][A-Za-z0-9]*)(?:[_ ][^<>]{0,200})?>/g;
const BERT_PUNCTUATION_OR_HAN = /[!-/:-@[-`{-~\p{P}\p{Unified_Ideograph}]/gu;

export function isNqRecord(fields: Fields): boolean {
  return 'question_text' in fields && ('document_text' in fields || 'document_tokens' in fields);
}

/**
 * NCI merges pages whose titles are equal after a round trip through BERT's uncased tokenizer.
 * This follows its splitting and its clean-up, with `_` for spaces so that the id fits a TREC run.
 */
export function nqPageId(title: string): string {
  const spaced = title
    .toLowerCase()
    .normalize('NFD')
    .replace(/[\p{Mn}\p{Cf}]/gu, '')
    .replace(BERT_PUNCTUATION_OR_HAN, ' $& ');
  return spaced
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/ (?=[.?!,])/g, '')
    .replaceAll(" ' ", "'")
    .replace(/ (?=n't|'m|'s|'ve|'re)/g, '')
    .replaceAll(' ', '_');
}

function markupOf({ fields, origin }: FileRecord): string {
  if (typeof fields.document_text === 'string') return fields.document_text;
  if (!Array.isArray(fields.document_tokens)) {
    throw badInput(origin, 'the record has no document_text or document_tokens. Fetch the file again.');
  }
  return (fields.document_tokens as ({ token?: string } | null)[]).map((item) => item?.token).join(' ');
}

function urlOf({ fields, origin }: FileRecord): string {
  return valueAsText(fields.document_url, 'URL', origin).replaceAll('&amp;', '&');
}

function titleOf(record: FileRecord): string {
  let title = valueAsText(record.fields.document_title, 'title', record.origin);
  if (!title) {
    const markup = markupOf(record);
    const [start, end] = [markup.indexOf('<H1>'), markup.indexOf('</H1>')];
    if (start >= 0 && end > start) title = markup.slice(start + 4, end);
  }
  title =
    title.trim() ||
    (new URLSearchParams(urlOf(record).split('?')[1]).get('title') ?? '').replaceAll('_', ' ');
  if (!title) throw badInput(record.origin, 'the page has no title. Repair or remove the line.');
  // A slice would keep its whole page in memory for as long as the id lives.
  return structuredClone(title);
}

export function nqPageIdOf(record: FileRecord): string {
  return nqPageId(titleOf(record));
}

/** As in NCI: from the first paragraph to the end of the last list but one, which drops the page's footer. */
function articleOf(markup: string): string {
  const start = Math.max(markup.indexOf('<P>'), 0);
  const last = markup.lastIndexOf('</Ul>');
  if (last < 0) return markup.slice(start);
  const lastButOne = markup.lastIndexOf('</Ul>', last - 1);
  return markup.slice(start, Math.max(lastButOne < 0 ? last : lastButOne, markup.indexOf('</P>')));
}

function textOf(markup: string): string {
  const outline = new OutlineWriter();
  let position = 0;
  const writeUpTo = (end: number): void => outline.text(markup.slice(position, end).replace('( edit )', ''));
  for (const match of markup.matchAll(TAG)) {
    writeUpTo(match.index);
    position = match.index + match[0].length;
    if (match[1]) outline.close(match[2].toLowerCase());
    else outline.open(match[2].toLowerCase());
  }
  writeUpTo(markup.length);
  return outline.finish();
}

/** The first page under each title. `seen` carries the titles from one file to the next. */
export async function* readNqPages(path: string, seen: Set<string>): AsyncGenerator<DocumentDraft> {
  const { readJsonLines } = await import('../records/json.js');
  for await (const record of readJsonLines(path, false)) {
    const title = titleOf(record);
    const id = nqPageId(title);
    if (seen.has(id)) continue;
    seen.add(id);
    const url = urlOf(record);
    yield {
      id,
      title,
      text: textOf(articleOf(markupOf(record))),
      metadata: url ? { url } : {},
      line: record.line,
    };
  }
}
