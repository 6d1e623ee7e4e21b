import type { TrieContent } from '../../storage/trie.js';
import { hasTermWeights } from '../model/t5/term-weights.js';
import { buildTermTable } from '../terms/build-table.js';
import type { Backbone } from './backbone.js';
import { corpusTokens } from './corpus-tokens.js';
import { edgeStarts, startsEdges } from './edge-starts.js';
import { outputMatrixOf } from './trainables.js';
import type { TrainingDocument } from './training-corpus.js';

/** What a model takes straight from the text, with no training. */
export interface Study {
  /** A term table's words. */
  terms?: Uint32Array;
  edgeStarts?: Map<number, Float32Array>;
}

export function studies(backbone: Backbone): boolean {
  return startsEdges(backbone) || hasTermWeights(backbone.model);
}

export async function studyCorpus(
  { documents, trie, backbone }: { documents: TrainingDocument[]; trie: TrieContent; backbone: Backbone },
  signal?: AbortSignal,
): Promise<Study> {
  const { model, training } = backbone;
  if (!studies(backbone)) return {};
  const tokens = await corpusTokens(documents, backbone, signal);
  const outputMatrix = backbone.parameters(outputMatrixOf(backbone));
  const numbers = documents.map(({ number }) => number);
  return {
    terms: hasTermWeights(model) ? await buildTermTable(numbers, tokens, trie, signal) : undefined,
    edgeStarts: startsEdges(backbone)
      ? await edgeStarts(documents, tokens, trie, outputMatrix, training.edgeStart, signal)
      : undefined,
  };
}
