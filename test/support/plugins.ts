import { expect } from 'chai';
import { soloPipeline } from '../../core/plugin-host/conformance.js';
import { builtInPlugins } from '../../plugins/index.js';

/** A pipeline that holds one built-in plugin. */
export const usePlugin = (kind, name, options = {}, context = {}) =>
  soloPipeline(
    builtInPlugins().find((plugin) => plugin.kind === kind && plugin.name === name),
    { options, context },
  );

export const makePlugin = (kind, apply, more = {}) => ({
  name: 'mine',
  kind,
  version: '1.0.0',
  apiVersion: 1,
  outputVersion: 1,
  description: 'For a test.',
  apply,
  ...more,
});

/** Each passage is its text, or [title, text]. */
export function segmented(id, title, ...parts) {
  const passages = parts.map((part) =>
    Array.isArray(part) ? { title: part[0], text: part[1] } : { title: '', text: part },
  );
  return { id, title, text: passages.map(({ text }) => text).join('\n\n'), metadata: {}, passages };
}

/** The error that `work` throws or rejects with. */
export async function failureOf(work) {
  try {
    await work();
  } catch (error) {
    return error;
  }
  return expect.fail('It did not fail.');
}

export const sampleSettings = (changes = {}) => ({
  preset: 'default',
  backbone: 'some/t5',
  segmentation: { name: 'structural', options: {} },
  identifier: { name: 'tc-id', options: {} },
  generator: { name: 'spans', options: {} },
  filter: null,
  alignment: { name: 'best-passage', options: {} },
  loss: { name: 'multi-target', options: {} },
  decoding: { name: 'best-first', options: {} },
  guides: [{ name: 'bm25', options: {} }],
  model: {
    softmax: 'children',
    branchTokensOnly: true,
    edgeVectors: true,
    termWeights: true,
    adapterRank: 32,
    precision: 'int8',
    lowerCaseQueries: true,
    maxQueryTokens: 32,
  },
  training: {
    optimizer: 'adam',
    learningRate: 5e-4,
    embeddingLearningRate: 1,
    edgeLearningRate: 0.012,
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
  search: { aggregate: 'sum', modelWeight: 0.1, reranker: 'some/bert' },
  ...changes,
});
