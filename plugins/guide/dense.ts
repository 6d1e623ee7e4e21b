import type { Embedder, Plugin } from '../../core/contracts/plugin.js';
import type { GuideDocument, GuideEntry } from '../../core/contracts/stages.js';
import { builtIn } from '../built-in.js';
import { embedderOption, embedPassages } from '../text/embedding.js';
import { weightOption } from './options.js';
import { packVectors } from './vector-rows.js';
import { VectorTable } from './vector-table.js';

interface DenseOptions {
  model: string;
  weight: number;
  leadShare: number;
  weakBelow: number;
}

async function indexDocuments(embedder: Embedder, documents: GuideDocument[]): Promise<GuideEntry[]> {
  const vectors = await embedPassages(embedder, documents);
  return vectors.map((ofDocument) => ({ row: packVectors(ofDocument, embedder.dimensions) }));
}

export function dense(): Plugin<DenseOptions> {
  return builtIn<DenseOptions>({
    name: 'dense',
    kind: 'guide',
    outputVersion: 1,
    description:
      "The cosine between the query's embedding and those of the document's best and first passages.",
    options: {
      model: embedderOption,
      weight: weightOption(25),
      leadShare: {
        description:
          'The share of the score that comes from the first passage, which tends to say what a document is about.',
        default: 0.2,
        min: 0,
        max: 1,
        affectsOutput: false,
      },
      weakBelow: {
        description: 'A lower cosine is no real match.',
        default: 0.25,
        min: -1,
        max: 1,
        affectsOutput: false,
      },
    },
    apply(hooks, { model, weight, leadShare, weakBelow }, { models }) {
      let table: VectorTable | undefined;
      hooks.guide.tap('dense', () => ({
        weight,
        weakBelow,
        prepare: async () => void (await models.embedder(model)),
        index: async (documents) => indexDocuments(await models.embedder(model), documents),
        async score(query, index) {
          const [vector] = await (await models.embedder(model)).embed([query]);
          table = VectorTable.of(index.rowBlocks(), vector.length, table);
          return table.score(vector, models, leadShare);
        },
      }));
    },
  });
}
