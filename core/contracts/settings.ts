import type { Json } from './documents.js';

export interface PluginChoice {
  name: string;
  options: Record<string, Json>;
}

export interface ModelSettings {
  /** What a step's softmax runs over: a trie node's children, or the whole vocabulary. */
  softmax: 'children' | 'vocabulary';
  /** Feed the decoder only the tokens chosen at branching nodes. Needs `softmax: 'children'`. */
  branchTokensOnly: boolean;
  /** Give each edge out of a branching node its own output vector. Needs `softmax: 'children'`. */
  edgeVectors: boolean;
  /** Let the encoder weigh the query's terms, and add their matches to the logits of a softmax over children. */
  termWeights: boolean;
  /** The rank of the adapters trained over frozen weights. 0 trains every weight. */
  adapterRank: number;
  /** How weights that are not being trained are held. */
  precision: 'int8' | 'float32';
  lowerCaseQueries: boolean;
  maxQueryTokens: number;
}

export interface TrainingSettings {
  optimizer: 'adam' | 'adafactor';
  learningRate: number;
  /** For sparse Adam on the input embeddings. `null` trains them like every other weight. */
  embeddingLearningRate: number | null;
  edgeLearningRate: number;
  /** How strongly a new edge's vector is started from its passages. 0 starts it at zeros. */
  edgeStart: number;
  /** A step scores this many of a node's children at most, beside those that its batch points to. */
  sampledChildren: number;
  batchSize: number;
  /** Gradients accumulate over parts of a batch that hold at most this many tokens. */
  microBatchTokens: number;
  warmupShare: number;
  weightDecay: number;
  clipNorm: number;
  labelSmoothing: number;
  /** The share of examples that are labelled queries, where queries are drawn afresh. */
  labelShare: number;
  /** How often each aligned labelled pair counts in an epoch. */
  labelRepeats: number;
  /** Passes over all generated and labelled queries. `null` draws examples at random instead. */
  epochs: number | null;
}

export interface SearchSettings {
  aggregate: 'max' | 'sum';
  /** The model's weight beside the guides until labelled queries say otherwise. */
  modelWeight: number;
  /** The cross-encoder behind `rerank`. */
  reranker: string;
}

export interface Settings {
  preset: string;
  /** A hub id, optionally with `@revision`, or a folder. */
  backbone: string;
  segmentation: PluginChoice;
  identifier: PluginChoice;
  generator: PluginChoice;
  filter: PluginChoice | null;
  alignment: PluginChoice;
  loss: PluginChoice;
  decoding: PluginChoice;
  guides: PluginChoice[];
  model: ModelSettings;
  training: TrainingSettings;
  search: SearchSettings;
}

/** The plugin already chosen keeps the options that are not given. Another starts from its defaults. */
export type PluginChoiceInput = string | Partial<PluginChoice>;

/** Changes to the index's remembered settings, or to the preset's where `preset` is given. */
export interface SettingsInput {
  preset?: string;
  backbone?: string;
  segmentation?: PluginChoiceInput;
  identifier?: PluginChoiceInput;
  generator?: PluginChoiceInput;
  filter?: PluginChoiceInput | null;
  alignment?: PluginChoiceInput;
  loss?: PluginChoiceInput;
  decoding?: PluginChoiceInput;
  guides?: PluginChoiceInput[];
  model?: Partial<ModelSettings>;
  training?: Partial<TrainingSettings>;
  search?: Partial<SearchSettings>;
}
