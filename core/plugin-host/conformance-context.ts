import { createHash } from 'node:crypto';
import type { Json } from '../contracts/documents.js';
import type { Models, PluginContext } from '../contracts/plugin.js';
import { PdmrError } from '../errors.js';
import { createRandom, pick } from '../random.js';

const DIMENSIONS = 64;

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ['empty'];
}

/** A hashed bag of words, so texts that share words are near each other. */
function embed(text: string): Float32Array {
  const counts = new Float32Array(DIMENSIONS);
  for (const word of wordsOf(text)) counts[createHash('sha256').update(word).digest()[0] % DIMENSIONS]++;
  const norm = Math.hypot(...counts);
  return counts.map((count) => count / norm);
}

/** Above 0 where the passage holds more than half of the query's words. */
function relevance([query, passage]: readonly [string, string]): number {
  const known = new Set(wordsOf(passage));
  const words = wordsOf(query);
  return words.filter((word) => known.has(word)).length / words.length - 0.5;
}

async function dotProducts(blocks: readonly Uint8Array[], vector: Float32Array): Promise<Float32Array> {
  const bytes = Buffer.concat(blocks);
  return Float32Array.from({ length: bytes.length / vector.length }, (_, row) =>
    vector.reduce((sum, value, i) => sum + value * bytes[row * vector.length + i], 0),
  );
}

const standInModels: Models = {
  dotProducts,
  embedder: async () => ({ dimensions: DIMENSIONS, embed: async (texts) => texts.map(embed) }),
  crossEncoder: async () => ({ score: async (pairs) => pairs.map(relevance) }),
  generator: async () => ({
    async generate(prompt, { samples, seed }) {
      const [words, random] = [wordsOf(prompt), createRandom(seed)];
      return Array.from({ length: samples }, () => [0, 1, 2].map(() => pick(words, random)).join(' '));
    },
  }),
};

/** A context for tests: a cache in memory, and word-counting stand-ins for models, so nothing is downloaded. */
export function createTestContext(overrides: Partial<PluginContext> = {}): PluginContext {
  const cache = new Map<string, Json>();
  return {
    models: standInModels,
    cache: {
      get: async (key) => structuredClone(cache.get(key)),
      set: async (key, value) => void cache.set(key, structuredClone(value)),
    },
    report: () => undefined,
    signal: () => undefined,
    inputError: (message) => new PdmrError('BAD_INPUT', message),
    ...overrides,
  };
}
