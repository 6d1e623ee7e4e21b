// A pretrained decoder already favours a query's own tokens and their kin. So an edge whose vector starts as the
// output vectors of its passages' tokens attracts queries about them before it has been trained.
import type { TrieContent } from '../../storage/trie.js';
import { forEachInTurns } from '../concurrency.js';
import type { Settings } from '../contracts/settings.js';
import { rowOf, type FloatTensor } from '../runtime/tensors.js';
import { ROOT, topOf } from '../trie/trie.js';
import type { DocumentTokens } from './corpus-tokens.js';
import type { TrainingDocument } from './training-corpus.js';

export function startsEdges({ model, training }: Pick<Settings, 'model' | 'training'>): boolean {
  return model.edgeVectors && training.edgeStart > 0;
}

function lengthOf(vector: Float32Array): number {
  let squares = 0;
  for (let i = 0; i < vector.length; i++) squares += vector[i] * vector[i];
  return Math.sqrt(squares) || 1;
}

function addTo(sum: Float32Array, vector: Float32Array, weight: number): void {
  for (let i = 0; i < sum.length; i++) sum[i] += weight * vector[i];
}

/** Takes four rows at a time, since reading and writing the sum costs more than the products. */
function sumRows(sum: Float32Array, matrix: Float32Array, rows: number[], weights: number[]): void {
  const width = sum.length;
  sum.fill(0);
  for (let at = 0; at < rows.length; at += 4) {
    const [a, b, c, d] = [0, 1, 2, 3].map((next) => (rows[at + next] ?? 0) * width);
    const [ofA, ofB, ofC, ofD] = [0, 1, 2, 3].map((next) => weights[at + next] ?? 0);
    for (let i = 0; i < width; i++)
      sum[i] += ofA * matrix[a + i] + ofB * matrix[b + i] + ofC * matrix[c + i] + ofD * matrix[d + i];
  }
}

/** By token: how rare it is among documents, over the length of its output vector. */
function tokenWeights(tokens: DocumentTokens[], matrix: FloatTensor): Float32Array {
  const [vocabulary] = matrix.shape;
  const [holders, lastHolder] = [new Uint32Array(vocabulary), new Int32Array(vocabulary).fill(-1)];
  tokens.forEach((texts, document) => {
    for (const text of texts) {
      for (let i = 0; i < text.length; i++) {
        if (lastHolder[text[i]] !== document) holders[text[i]]++;
        lastHolder[text[i]] = document;
      }
    }
  });
  return Float32Array.from(holders, (count, token) =>
    count === 0 ? 0 : Math.log((tokens.length + 1) / (count + 0.5)) / lengthOf(rowOf(matrix, token)),
  );
}

/** Gives a passage's vector, in an array that the next call overwrites. */
function passageVectors(
  tokens: DocumentTokens[],
  matrix: FloatTensor,
): (texts: Uint32Array[]) => Float32Array {
  const weights = tokenWeights(tokens, matrix);
  const [counts, vector] = [new Uint32Array(weights.length), new Float32Array(matrix.shape[1])];
  return (texts) => {
    const distinct: number[] = [];
    for (const text of texts)
      for (let i = 0; i < text.length; i++) if (counts[text[i]]++ === 0) distinct.push(text[i]);
    const shares = distinct.map((token) => (weights[token] * counts[token]) / (counts[token] + 1));
    for (const token of distinct) counts[token] = 0;
    sumRows(vector, matrix.data, distinct, shares);
    return vector;
  };
}

/**
 * By edge id, for the edges that tell documents apart: `scale` times how the mean passage below the edge differs
 * from the mean one below its node. Each document counts once.
 */
export async function edgeStarts(
  documents: TrainingDocument[],
  tokens: DocumentTokens[],
  { nodes, leaves }: TrieContent,
  outputMatrix: FloatTensor,
  scale: number,
  signal?: AbortSignal,
): Promise<Map<number, Float32Array>> {
  const vectorOf = passageVectors(tokens, outputMatrix);
  const [sums, counts] = [new Map<number, Float32Array>(), new Float64Array(nodes.length)];
  const add = (node: number, vector: Float32Array, weight: number, count: number): void => {
    if (!sums.has(node)) sums.set(node, new Float32Array(vector.length));
    addTo(sums.get(node)!, vector, weight);
    counts[node] += count;
  };
  await forEachInTurns(documents, signal, ({ number, identifiers, ofPassage }, document) => {
    const leafOf = new Map(leaves[number]?.map((leaf) => [nodes[leaf].name, leaf]));
    const [title, ...passages] = tokens[document];
    passages.forEach((passage, index) => {
      const vector = vectorOf([title, passage]);
      const share = 1 / passages.length / ofPassage[index].length;
      for (const identifier of ofPassage[index]) {
        const leaf = leafOf.get(identifiers[identifier].name);
        if (leaf === undefined) continue;
        add(topOf(nodes, leaf), vector, share / lengthOf(vector), share);
      }
    });
  });

  // Children come after their parents, so going backwards completes a node before it is passed up.
  for (let node = nodes.length - 1; node > ROOT; node--)
    if (sums.has(node)) add(nodes[node].parent, sums.get(node)!, 1, counts[node]);
  const starts = new Map<number, Float32Array>();
  for (let node = nodes.length - 1; node > ROOT; node--) {
    const [sum, { parent, edgeId }] = [sums.get(node), nodes[node]];
    if (!sum) continue;
    for (let i = 0; i < sum.length; i++) sum[i] *= scale / counts[node];
    addTo(sum, sums.get(parent)!, -scale / counts[parent]);
    starts.set(edgeId, sum);
  }
  return starts;
}
