import type { PluginChoice, Settings } from '../core/contracts/settings.js';

const use = (name: string): PluginChoice => ({ name, options: {} });

const RERANKER = 'cross-encoder/ms-marco-MiniLM-L6-v2';

const DEFAULT: Settings = {
  preset: 'default',
  backbone: 'google/flan-t5-small',
  segmentation: use('structural'),
  identifier: use('tc-id'),
  generator: use('spans'),
  filter: null,
  alignment: use('best-passage'),
  loss: use('single-target'),
  decoding: use('best-first'),
  guides: [use('bm25'), use('dense'), use('known-queries')],
  model: {
    softmax: 'children',
    branchTokensOnly: true,
    edgeVectors: true,
    termWeights: true,
    adapterRank: 32,
    precision: 'int8',
    lowerCaseQueries: true,
    maxQueryTokens: 48,
  },
  training: {
    optimizer: 'adam',
    learningRate: 6e-3,
    embeddingLearningRate: 1,
    edgeLearningRate: 0.04,
    edgeStart: 25,
    sampledChildren: 1024,
    batchSize: 64,
    microBatchTokens: 2048,
    warmupShare: 0.1,
    weightDecay: 0.01,
    clipNorm: 1,
    labelSmoothing: 0,
    labelShare: 0.15,
    labelRepeats: 20,
    epochs: null,
  },
  search: { aggregate: 'sum', modelWeight: 0.1, reranker: RERANKER },
};

const PAPER: Settings = {
  preset: 'paper',
  backbone: 'google-t5/t5-base',
  segmentation: use('llm'),
  identifier: use('tc-id'),
  generator: use('doc2query'),
  filter: use('cross-encoder'),
  alignment: use('all-passages'),
  loss: use('multi-target'),
  decoding: use('beam'),
  guides: [],
  model: {
    softmax: 'vocabulary',
    branchTokensOnly: false,
    edgeVectors: false,
    termWeights: false,
    adapterRank: 0,
    precision: 'float32',
    lowerCaseQueries: false,
    maxQueryTokens: 64,
  },
  training: {
    ...DEFAULT.training,
    optimizer: 'adafactor',
    learningRate: 5e-4,
    embeddingLearningRate: null,
    batchSize: 256,
    microBatchTokens: 1024,
    labelSmoothing: 0.05,
    epochs: 3,
  },
  search: { aggregate: 'max', modelWeight: 1, reranker: RERANKER },
};

export const PRESETS: Record<string, Settings> = { default: DEFAULT, paper: PAPER };
