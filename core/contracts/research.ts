import type { Label } from './documents.js';

export interface AnalyzeOptions {
  /** Labels, or their paths, to use in place of the index's own. They are not stored. */
  labels?: (string | Label)[];
  signal?: AbortSignal;
}

export interface Spread {
  mean: number;
  median: number;
  max: number;
}

export interface WeakPassages {
  /** The labelled pairs that were measured. */
  pairs: number;
  /** Pairs left out: those that share no word with any passage, and those that name no known document. */
  unmatched: number;
  unknown: number;
  /** The mean share of a document's passages that score under a quarter of its best one. Null with no pairs. */
  ratio: number | null;
  /** The share of pairs in which at least half of the passages are weak. */
  halfWeak: number | null;
}

export interface Analysis {
  documents: number;
  passagesPerDocument: Spread;
  identifiers: {
    count: number;
    /** Those that got a number because another had the same tokens. */
    numbered: number;
    perDocument: Spread;
    tokens: Spread;
    /** The places on an identifier's path where the trie branches. */
    choices: Spread;
    firstTokens: number;
  };
  weakPassages: WeakPassages;
  /** The one that won in the paper on the data set with the nearer ratio. */
  recommendedAlignment: 'all-passages' | 'best-passage' | null;
}

export interface ExportOptions {
  /** A JSONL file of training examples: one epoch, or the default plan where there are no epochs. */
  examples?: string;
  /** Write so many batches of examples instead. */
  steps?: number;
  seed?: number;
  /** A JSONL file of every identifier with its document and tokens. */
  identifiers?: string;
  /** A new folder for the model in Hugging Face layout. Before training, that is the backbone. */
  model?: string;
  signal?: AbortSignal;
}

export interface ExportResult {
  examples?: number;
  identifiers?: number;
  model?: { trained: boolean };
}

export interface ImportResult {
  /** The model's MRR@10 on the held-back labels, where there are any. */
  validation: number | null;
}

export interface LlmUsage {
  requests: number;
  promptTokens: number;
  completionTokens: number;
}

export interface Estimate {
  passages: number;
  llm: LlmUsage;
  steps: number;
  trainingHours: number;
  assumptions: string[];
}
