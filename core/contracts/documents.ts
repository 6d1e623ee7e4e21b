export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type Metadata = Record<string, Json>;

export interface Document {
  id: string;
  /** Empty where the document has none. */
  title: string;
  /** Plain text, or Markdown whose `#` lines are headings. */
  text: string;
  metadata: Metadata;
}

export interface DocumentInput {
  id: string;
  text: string;
  title?: string;
  metadata?: Metadata;
}

export interface Passage {
  title: string;
  text: string;
  /** UTF-16 offsets into the document's text. Absent where the passage cannot be located, as a paraphrase may not. */
  start?: number;
  end?: number;
}

/** A query that is known to match a document. */
export interface Label {
  query: string;
  /** A document's id or URL. */
  document: string;
  /** How often the pair was seen, as in a click log. Defaults to 1. */
  count?: number;
}

export interface JudgedQuery {
  id: string;
  text: string;
  /** Relevance grade by document id. A grade above 0 is relevant. */
  grades: Map<string, number>;
}
