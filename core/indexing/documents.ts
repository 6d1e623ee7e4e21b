/// <reference lib="es2024.string" />
import type { View } from '../../storage/index.js';
import type { Document, Metadata, Passage } from '../contracts/documents.js';
import type { PassageView } from '../contracts/engine.js';
import type { CatalogEntry, Hashes } from './catalog.js';
import { hashOf } from './hash.js';
import { DOCUMENTS, type LabelRecord, LABELS, PASSAGES, type PassageRecord, TEXTS } from './records.js';

export interface StoredPassage extends Passage {
  identifiers: PassageRecord['identifiers'];
}

export interface StoredDocument extends Document {
  passages: StoredPassage[];
}

export function hashesOf({ text, title, metadata }: Document): Hashes {
  const { line = '', ...rest } = metadata;
  return {
    text: hashOf(text),
    title: hashOf(title),
    metadata: `${hashOf(JSON.stringify(rest))} ${JSON.stringify(line)}`,
  };
}

/** A record that has only moved to another line is stored again, but is no update to its user. */
export function withoutLine(hashes: Hashes): Hashes {
  return { ...hashes, metadata: hashes.metadata.split(' ')[0] };
}

export function readMetadata(view: View, { number, seals }: CatalogEntry): Metadata {
  return JSON.parse(view.require(DOCUMENTS, number, seals.document).metadata) as Metadata;
}

export function readDocument(view: View, { number, seals }: CatalogEntry): Document {
  const { id, title, metadata } = view.require(DOCUMENTS, number, seals.document);
  return {
    id,
    title,
    text: view.require(TEXTS, number, seals.text),
    metadata: JSON.parse(metadata) as Metadata,
  };
}

export function packPassage(
  { title, text, start, end }: Passage,
  documentText: string,
): Omit<PassageRecord, 'identifiers'> {
  const isSlice = start !== undefined && end !== undefined && documentText.slice(start, end) === text;
  return {
    title: title.toWellFormed(),
    text: isSlice ? null : text.toWellFormed(),
    start: start ?? null,
    end: end ?? null,
  };
}

export function unpackPassage(
  { title, text, start, end }: Omit<PassageRecord, 'identifiers'>,
  documentText: string,
): Passage {
  const passage: Passage = { title, text: text ?? documentText.slice(start!, end!) };
  if (start !== null) passage.start = start;
  if (end !== null) passage.end = end;
  return passage;
}

export function readStoredDocument(view: View, entry: CatalogEntry): StoredDocument {
  const document = readDocument(view, entry);
  const passages = view
    .require(PASSAGES, entry.number, entry.seals.passages)
    .passages.map((record) => ({ ...unpackPassage(record, document.text), identifiers: record.identifiers }));
  return { ...document, passages };
}

export function readLabelRecord(view: View, { id, seals }: CatalogEntry): LabelRecord {
  return seals.labels === null ? [] : view.require(LABELS, id, seals.labels);
}

/** A passage with several identifiers is shown with its first. */
export function passageView({ identifiers, title, text, start, end }: StoredPassage): PassageView {
  return { identifier: identifiers[0]?.name ?? '', title, text, start: start ?? null, end: end ?? null };
}
