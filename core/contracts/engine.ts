import type { DocumentInput, JudgedQuery, Label, Metadata } from './documents.js';
import type { Report } from './events.js';
import type { AnyPlugin } from './plugin.js';
import type {
  Analysis,
  AnalyzeOptions,
  Estimate,
  ExportOptions,
  ExportResult,
  ImportResult,
} from './research.js';
import type { Settings, SettingsInput } from './settings.js';

export type DeviceName = 'auto' | 'cpu' | 'cuda' | 'webgpu' | 'tensorflow';

export interface EngineOptions {
  /** The index's folder, `.pdmr` by default. The first change creates it. */
  index?: string;
  /** Plugins beside the built-in ones. */
  plugins?: AnyPlugin[];
  /** Applied, and remembered, by the first `index`, `add` or `train`. */
  settings?: SettingsInput;
  /** Allows a change of settings that discards a trained model or costly plugin output. */
  rebuild?: boolean;
  device?: DeviceName;
  threads?: number;
  onProgress?: Report;
}

export interface Abortable {
  signal?: AbortSignal;
}

/** Which fields of a record hold what, where they have unusual names. */
export interface FieldNames {
  id?: string;
  title?: string;
  text?: string[];
}

export interface LabelOptions {
  /** Labels, or the paths of BEIR folders and label files. They are checked before anything changes. */
  labels?: (string | Label)[];
  /** Forget all earlier labels first. */
  replaceLabels?: boolean;
}

export interface IndexOptions extends Abortable, LabelOptions {
  /** Globs of paths to leave out. Remembered for each of the sources. */
  exclude?: string[];
  /** Remembered for each of the sources. */
  fields?: FieldNames;
  dryRun?: boolean;
  /** Remove the documents of missing, empty or unreadable sources and files. */
  force?: boolean;
}

export interface LabelResult {
  added: number;
  /** Labels that name no document in the index. */
  unknown: number;
}

export interface IndexResult {
  added: number;
  /** Renamed documents count here. */
  updated: number;
  removed: number;
  unchanged: number;
  skipped: number;
  skippedFiles: { path: string; reason: string }[];
  labels?: LabelResult;
}

export interface TrainOptions extends Abortable, LabelOptions {
  budgetSeconds?: number;
  steps?: number;
  seed?: number;
  /** Do nothing unless the index has changed or a plan is unfinished, whatever the budget. */
  onlyIfNeeded?: boolean;
}

export interface TrainResult {
  /** Steps taken by this call; 0 where there was nothing to learn. */
  steps: number;
  examples: number;
  seconds: number;
  loss: number | null;
  /** False where the signal stopped the run. Its checkpoint is saved, and the next call goes on from it. */
  finished: boolean;
}

export type Ranking = 'model' | 'guides' | 'both';

export interface SearchOptions extends Abortable {
  k?: number;
  /** Every key must match one of its values. The values of `path` and `id` are globs. */
  filter?: Record<string, string | string[]>;
  ranking?: Ranking;
  /** A decoding plugin to use in place of the index's own. */
  decoding?: string;
  /** Reorder the first results with a cross-encoder. */
  rerank?: boolean;
  explain?: boolean;
  /** For search as you type: the last word matches as a prefix, unless something follows it. */
  prefix?: boolean;
}

export interface PassageView {
  identifier: string;
  title: string;
  text: string;
  start: number | null;
  end: number | null;
}

export interface Explanation {
  /** Each guide's share of the score is `weight * score`. */
  guides: { name: string; score: number; weight: number }[];
  /** Absent where the model took no part. */
  model?: {
    logProb: number;
    weight: number;
    /** The way down the trie to the passage's identifier. Empty for an untrained document. */
    path: { text: string; probability: number; alternatives: { text: string; probability: number }[] }[];
  };
}

export interface SearchHit {
  id: string;
  title: string;
  score: number;
  metadata: Metadata;
  passage: PassageView;
  explanation?: Explanation;
}

export interface SearchResult {
  results: SearchHit[];
  /** No guide found a real match for the query, so the results are only the least bad. */
  weak: boolean;
  ms: number;
}

export interface Metrics {
  queries: number;
  'R@1': number;
  'R@10': number;
  'MRR@10': number;
  /** Absent at depth 10. */
  'MRR@100'?: number;
  'nDCG@10': number;
}

export type PerMetric<Value> = { [Name in keyof Metrics as Exclude<Name, 'queries'>]: Value };

export interface RankingReport {
  all: Metrics;
  /** Queries with a relevant document that some labelled query names. */
  seen: Metrics;
  unseen: Metrics;
  /** 95% bootstrap intervals of `all`. */
  intervals: PerMetric<[number, number]>;
  /** Each query's scores, in the order of the queries, where `keepScores` asked for them. */
  scores?: PerMetric<number[]>;
  /** The results of each query, by query id, where `keepRuns` asked for them. */
  run?: Record<string, { id: string; score: number }[]>;
}

export interface EvaluateOptions extends Abortable {
  /** The split of a BEIR folder, `test` by default. */
  split?: string;
  rankings?: Ranking[];
  decoding?: string;
  /** How far to rank, 100 by default. 10 is much faster under a beam search. */
  depth?: 10 | 100;
  keepRuns?: boolean;
  keepScores?: boolean;
}

/** A ranking is absent where the index cannot give it: `model` before training, `guides` with none. */
export type Evaluation = Partial<Record<Ranking, RankingReport>>;

export interface DocumentView {
  id: string;
  title: string;
  text: string;
  metadata: Metadata;
  passages: PassageView[];
}

export interface TrainingStatus {
  /** Steps done and planned in the latest plan. */
  step: number;
  steps: number;
  /** Over all plans. */
  examples: number;
  /** The latest plan's loss curve, as [step, loss]. */
  curve: [number, number][];
  /** The weights in `both`, and how many held-back queries they were fitted on. */
  weights: { guides: Record<string, number>; model: number; fittedOn: number };
}

export interface Status {
  documents: number;
  passages: number;
  untrained: number;
  labels: number;
  bytes: number;
  formatVersion: number;
  sources: { name: string; path: string; documents: number }[];
  settings: Settings;
  training: TrainingStatus | null;
}

export interface CheckResult {
  ok: boolean;
  problems: string[];
  /** With `repair`: what was rebuilt, and what could not be. */
  repaired?: string[];
  lost?: string[];
}

export interface Engine {
  /** Brings the index in line with these paths (`PATH` or `NAME=PATH`), or with every known source if none. */
  index(paths: string[], options?: IndexOptions): Promise<IndexResult>;
  /** Adds documents, or replaces those with the same ids. */
  add(documents: DocumentInput[], options?: Abortable): Promise<IndexResult>;
  remove(ids: string[]): Promise<{ removed: number }>;
  addLabels(labels: (string | Label)[], options?: { replace?: boolean }): Promise<LabelResult>;
  train(options?: TrainOptions): Promise<TrainResult>;
  /** Generates, filters and stores every passage's training queries, which `train` would otherwise do first. */
  generateQueries(options?: Abortable): Promise<void>;
  search(query: string, options?: SearchOptions): Promise<SearchResult>;
  searchMany(queries: string[], options?: SearchOptions): Promise<SearchResult[]>;
  evaluate(queries: string | JudgedQuery[], options?: EvaluateOptions): Promise<Evaluation>;
  get(id: string): Promise<DocumentView>;
  status(): Promise<Status>;
  check(options?: { repair?: boolean }): Promise<CheckResult>;
  /** Writes a consistent copy, models included, that answers queries offline from a read-only folder. */
  snapshot(folder: string): Promise<void>;
  /** What `index` and a first training would cost, with the assumptions. It changes nothing. */
  estimate(paths: string[], options?: IndexOptions & TrainOptions): Promise<Estimate>;
  analyze(options?: AnalyzeOptions): Promise<Analysis>;
  /** Writes what another trainer needs. It works before any training too. */
  export(options: ExportOptions): Promise<ExportResult>;
  /** Replaces the model with an exported one, if the identifiers are still those of the export. */
  import(folder: string): Promise<ImportResult>;
  close(): Promise<void>;
}
