// The stored form of a corpus. docs/storage.md explains it. Fields may be added, never changed.
import { defineTable, type Manifest, type Seal } from '../../storage/index.js';
import type { FieldNames } from '../contracts/engine.js';
import type { Identifier } from '../contracts/stages.js';
import type { PluginRecord } from '../plugin-host/pipeline.js';

export interface SourceRecord {
  /** What its documents know it by. It outlives a change of name or path. */
  key: string;
  name: string;
  /** Relative to the index's folder, with forward slashes. */
  path: string;
  exclude: string[];
  fields: FieldNames;
}

/** What the user chose, and no rebuild can work out. */
export interface Setup {
  /** As JSON. */
  settings: string;
  plugins: PluginRecord[];
  /** Of the model and of each costly stage, by kind: what a change of settings would discard. */
  fingerprints: Record<string, string>;
  sources: SourceRecord[];
}

export interface GuideRecord {
  name: string;
  /** The first part of its records' keys. */
  fingerprint: string;
  /** False while it is being built, and once it waits to be deleted. */
  active: boolean;
  blocks: (Seal | null)[];
  /** The documents whose postings are in `guide-recent`, and not yet in buckets. */
  recent?: [number: number, seal: Seal][];
}

/** The manifest's `corpus` slot. */
export interface CorpusState {
  setup: Setup;
  /** The next document's number. */
  size: number;
  /** Over live documents. */
  counts: { documents: number; passages: number; labels: number };
  catalog: (Seal | null)[];
  guides: GuideRecord[];
  /** What `identifierFit` returned under this identifier fingerprint. */
  fit: { fingerprint: string; hash: string; seal: Seal } | null;
  /** Set while some documents may still have the output of earlier settings. */
  restaging: boolean;
}

export interface Origin {
  /** A source's key, or null for a document that was added through the library. */
  source: string | null;
  /** The path inside the source. */
  file: string;
  /** Of the file's bytes, where the document is a whole file. */
  fileHash: string | null;
}

/** The fingerprints that a document's stored output was made under. */
export interface Stages {
  segmentation: string;
  identifier: string;
  guides: string[];
}

export interface DocumentRecord extends Origin {
  id: string;
  title: string;
  /** As JSON. */
  metadata: string;
  textHash: string;
}

export interface PassageRecord {
  title: string;
  /** Null where it equals the document's text from `start` to `end`. */
  text: string | null;
  start: number | null;
  end: number | null;
  identifiers: { parts: Identifier; name: string }[];
}

/** A name that a document holds: the key of the name that it asked for, its copy number, and the key of the result. */
export type Claim = [wanted: string, copy: number, granted: string];

export interface PassagesRecord {
  textHash: string;
  segmentation: string;
  identifier: string;
  passages: PassageRecord[];
  claims: Claim[];
}

export type LabelRecord = [query: string, count: number][];

export type CatalogRow = [
  id: string,
  origin: [source: string | null, file: string, fileHash: string | null],
  hashes: [text: string, title: string, metadata: string],
  counts: [passages: number, labels: number],
  commits: [edited: number, restaged: number, labelled: number],
  seals: [document: Seal, text: Seal, passages: Seal, labels: Seal | null],
  stages: number,
];

export interface CatalogBlock {
  /** The distinct ones, which rows name by position. */
  stages: Stages[];
  rows: (CatalogRow | null)[];
}

export interface GuideBlock {
  pages: (Seal | null)[];
  buckets: (Seal | null)[];
}

/** A document's row, and the seal of the list of buckets that hold its postings. */
export type GuideSlot = [row: Uint8Array | null, buckets: Seal | null];

/** One document's. */
export type Postings = [term: string, values: number[]][];
/** One bucket's, packed as in postings.ts. */
export type PostingLists = [term: string, list: Uint8Array][];

export const CATALOG_BLOCK = 256;
export const GUIDE_BLOCK = 1024;
export const GUIDE_PAGE = 32;
export const GUIDE_BUCKETS = 1024;

/** A second copy of the manifest's, for repair. */
export const SETUP = defineTable<0, Setup>('setup');
export const DOCUMENTS = defineTable<number, DocumentRecord>('documents');
export const TEXTS = defineTable<number, string>('texts');
export const LABELS = defineTable<string, LabelRecord>('labels');
/** Values are JSON. */
export const CACHE = defineTable<[namespace: string, key: string], string>('cache');
export const FIT = defineTable<0, { fingerprint: string; state: string }>('fit');
export const PASSAGES = defineTable<number, PassagesRecord>('passages');
export const CATALOG = defineTable<number, CatalogBlock>('catalog');
export const NAMES = defineTable<string, [owner: number | null, nextCopy: number]>('names');

type GuideKey = [fingerprint: string, number: number];
export const GUIDE_BLOCKS = defineTable<GuideKey, GuideBlock>('guide-blocks');
export const GUIDE_PAGES = defineTable<GuideKey, (GuideSlot | null)[]>('guide-pages');
export const GUIDE_DOCUMENTS = defineTable<GuideKey, number[]>('guide-documents');
export const GUIDE_POSTINGS = defineTable<[...GuideKey, bucket: number], PostingLists>('guide-postings');
export const GUIDE_RECENT = defineTable<GuideKey, Postings>('guide-recent');
export const GUIDE_TABLES = [GUIDE_BLOCKS, GUIDE_PAGES, GUIDE_DOCUMENTS, GUIDE_POSTINGS, GUIDE_RECENT];

export function stateOf(manifest: Manifest): CorpusState | undefined {
  return (manifest.corpus ?? undefined) as CorpusState | undefined;
}

export function emptyState(setup: Setup): CorpusState {
  const counts = { documents: 0, passages: 0, labels: 0 };
  return { setup, size: 0, counts, catalog: [], guides: [], fit: null, restaging: false };
}

/** Sets an item, and fills any gap before it with nulls. */
export function setItem<T>(items: (T | null)[], index: number, item: T | null): void {
  while (items.length < index) items.push(null);
  items[index] = item;
}
