import type { Embedder, Plugin } from '../../core/contracts/plugin.js';
import type { GuideDocument, GuideEntry, GuideIndex, GuideScores } from '../../core/contracts/stages.js';
import { builtIn } from '../built-in.js';
import { embedderOption, embedPassages } from '../text/embedding.js';
import { weightOption } from './options.js';
import { packVectors, RowScanner } from './vector-rows.js';

interface DenseOptions {
  model: string;
  weight: number;
  weakBelow: number;
}

async function indexDocuments(embedder: Embedder, documents: GuideDocument[]): Promise<GuideEntry[]> {
  const vectors = await embedPassages(embedder, documents);
  return vectors.map((ofDocument) => ({ row: packVectors(ofDocument, embedder.dimensions) }));
}

async function score(embedder: Embedder, query: string, index: GuideIndex): Promise<GuideScores> {
  const [vector] = await embedder.embed([query]);
  const scanner = new RowScanner(vector);
  const rows = index.rows();
  const documents = new Float32Array(index.size);
  for (let d = 0; d < documents.length; d++) {
    const row = rows[d];
    if (row?.length) documents[d] = scanner.best(row);
  }
  return { documents, passages: (document) => scanner.all(rows[document] ?? new Uint8Array()) };
}

export function dense(): Plugin<DenseOptions> {
  return builtIn<DenseOptions>({
    name: 'dense',
    kind: 'guide',
    outputVersion: 1,
    description: "The cosine between the query's embedding and that of the document's best passage.",
    options: {
      model: embedderOption,
      weight: weightOption(20),
      weakBelow: {
        description: 'A lower cosine is no real match.',
        default: 0.25,
        min: -1,
        max: 1,
        affectsOutput: false,
      },
    },
    apply(hooks, { model, weight, weakBelow }, { models }) {
      hooks.guide.tap('dense', () => ({
        weight,
        weakBelow,
        prepare: async () => void (await models.embedder(model)),
        index: async (documents) => indexDocuments(await models.embedder(model), documents),
        score: async (query, index) => score(await models.embedder(model), query, index),
      }));
    },
  });
}
