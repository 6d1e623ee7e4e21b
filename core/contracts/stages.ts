import type { Document, Json, Passage } from './documents.js';

export interface SegmentedDocument extends Document {
  passages: Passage[];
}

/** Text, or token ids of the backbone's vocabulary. */
export type IdentifierPart = ({ text: string; maxTokens?: number } | { tokens: number[] }) & {
  /**
   * The identifier up to the end of this part names one document: where two documents agree so far,
   * the engine numbers them here. Passages whose identifiers end in such a part share that identifier.
   */
  namesDocument?: boolean;
};

export type Identifier = IdentifierPart[];

export interface IdentifierRequest {
  document: SegmentedDocument;
  /** What `identifierFit` returned, if the plugin taps it. */
  state: Json | undefined;
}

export interface PassageRequest {
  document: SegmentedDocument;
  /** An index into `document.passages`. */
  passage: number;
}

export interface QuerySampleRequest extends PassageRequest {
  /** Seeded and uniform in [0, 1). A run repeats only if this is the sole source of chance. */
  random: () => number;
  /** Numbers this passage's queries, with no gaps, from a start that differs between plans, so that a generator can give its parts their turns. */
  turn: number;
}

export interface AlignmentRequest {
  query: string;
  document: SegmentedDocument;
}

export interface GuideDocument extends SegmentedDocument {
  /** Labelled queries that name this document. Held-back ones are those that ranking weights are fitted on. */
  labels: { query: string; heldBack: boolean }[];
}

/** What a guide keeps in the index for one document. */
export interface GuideEntry {
  /** Read for every document: lengths or vectors, say. */
  row?: Uint8Array;
  /** Read by term. The values are integers from 0 to 2^32 - 1, with whatever meaning the guide gives them. */
  postings?: Map<string, number[]>;
}

/** The rows of consecutive documents, end to end. */
export interface RowBlock {
  bytes: Uint8Array;
  /** Where each document's row ends. One that has none ends where the last did. */
  ends: Uint32Array;
}

/** One commit of a guide's entries. Documents go by number. */
export interface GuideIndex {
  /** Every document number is below this. */
  readonly size: number;
  /** Rows by document number. It is the same array until the index changes, so it can key a `WeakMap`. */
  rows(): readonly (Uint8Array | undefined)[];
  /** The same rows in a few large blocks, which suits a scan. Use one or the other, since each is kept in memory. */
  rowBlocks(): readonly RowBlock[];
  forEachPosting(term: string, visit: (document: number, values: ArrayLike<number>) => void): void;
}

export interface GuideScores {
  /** By document number. Higher is better, and 0 means no evidence. */
  documents: Float32Array;
  /** The scores of one document's passages, in order. Missing ones count as 0. */
  passages(document: number): ArrayLike<number>;
}

/** Scores passages without the model. */
export interface Guide {
  /** Its weight in the ranking until labelled queries say otherwise. */
  weight: number;
  /** A document score below this is no real match. */
  weakBelow: number;
  /** Whether `index` must run again when a document's labels change. */
  usesLabels?: boolean;
  /** Loads models. The engine calls it before it takes hold of the index for `score`. */
  prepare?(): Promise<void>;
  index(documents: GuideDocument[]): Promise<GuideEntry[]>;
  score(query: string, index: GuideIndex, options: GuideQueryOptions): Promise<GuideScores>;
}

export interface GuideQueryOptions {
  /** False while weights are fitted, when held-back labels must count for nothing. */
  useHeldBackLabels: boolean;
  /** The query is still being typed, so its last word may be unfinished. */
  prefix?: boolean;
}
