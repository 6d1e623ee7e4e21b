import { contentId } from '../content-id.js';
import { isPlainObject } from '../normalise-document.js';
import { badInput } from '../problems.js';
import type { DocumentDraft } from '../records/documents.js';
import { valueAsId, valueAsText, type Fields, type FileRecord } from '../records/fields.js';

export function isDprRecord(fields: Fields): boolean {
  return 'question' in fields && 'positive_ctxs' in fields;
}

export function dprPassages(
  { fields, line, origin }: FileRecord,
  list: string,
): (DocumentDraft & { id: string })[] {
  const contexts = fields[list] ?? [];
  if (!Array.isArray(contexts) || !contexts.every(isPlainObject)) {
    throw badInput(origin, `"${list}" must be a list of passages. Repair the record.`);
  }
  return contexts.map((context) => {
    const title = valueAsText(context.title, 'title', origin);
    const text = valueAsText(context.text, 'text', origin);
    const id =
      valueAsId(context.passage_id ?? context.psg_id ?? context.id, origin) || contentId(title, text);
    return { id, title, text, metadata: {}, line };
  });
}

/** Every passage that a training file quotes, once. */
export async function* readDprPassages(records: AsyncIterable<FileRecord>): AsyncGenerator<DocumentDraft> {
  const seen = new Set<string>();
  for await (const record of records) {
    for (const list of ['positive_ctxs', 'negative_ctxs', 'hard_negative_ctxs']) {
      for (const passage of dprPassages(record, list)) {
        if (!seen.has(passage.id)) yield passage;
        seen.add(passage.id);
      }
    }
  }
}
