import type { Embedder, Plugin } from '../../core/contracts/plugin.js';
import type { GuideDocument, GuideEntry } from '../../core/contracts/stages.js';
import { builtIn } from '../built-in.js';
import { embedderOption } from '../text/embedding.js';
import { weightOption } from './options.js';
import { packVectors } from './vector-rows.js';
import { VectorTable } from './vector-table.js';

/** Every new label embeds its document's queries again, so a popular document keeps an even sample. */
const MOST_QUERIES = 64;
/** A row's held-back queries come last. This lists the documents that have any, with the count of the others. */
const HELD_BACK_KEY = 'held back';

interface KnownQueriesOptions {
  model: string;
  weight: number;
  threshold: number;
}

async function indexDocument({ labels }: GuideDocument, load: () => Promise<Embedder>): Promise<GuideEntry> {
  if (labels.length === 0) return {};
  const stride = Math.ceil(labels.length / MOST_QUERIES);
  const kept = labels.filter((_, at) => at % stride === 0).sort((a, b) => +a.heldBack - +b.heldBack);
  const embedder = await load();
  const row = packVectors(await embedder.embed(kept.map(({ query }) => query)), embedder.dimensions);
  const firstHeldBack = kept.findIndex(({ heldBack }) => heldBack);
  return { row, postings: new Map(firstHeldBack < 0 ? [] : [[HELD_BACK_KEY, [firstHeldBack]]]) };
}

export function knownQueries(): Plugin<KnownQueriesOptions> {
  return builtIn<KnownQueriesOptions>({
    name: 'known-queries',
    kind: 'guide',
    outputVersion: 1,
    description:
      "How far the cosine between the query and a document's nearest labelled query exceeds a threshold.",
    options: {
      model: embedderOption,
      weight: weightOption(20),
      threshold: {
        description: 'A lower cosine counts for nothing, so labels favour only queries like their own.',
        default: 0.55,
        min: 0,
        max: 1,
        affectsOutput: false,
      },
    },
    apply(hooks, { model, weight, threshold }, { models }) {
      const load = (): Promise<Embedder> => models.embedder(model);
      let table: VectorTable | undefined;
      hooks.guide.tap('known-queries', () => ({
        weight,
        weakBelow: 1e-9,
        usesLabels: true,
        prepare: async () => void (await load()),
        index: (documents) => Promise.all(documents.map((document) => indexDocument(document, load))),
        async score(query, index, { useHeldBackLabels }) {
          if (index.rowBlocks().every(({ bytes }) => bytes.length === 0))
            return { documents: new Float32Array(index.size), passages: () => [] };
          const [vector] = await (await load()).embed([query]);
          table = VectorTable.of(index.rowBlocks(), vector.length, table);
          const { documents, passages: cosines } = await table.score(vector, models);
          if (!useHeldBackLabels) {
            index.forEachPosting(HELD_BACK_KEY, (document, values) => {
              documents[document] = Math.max(0, ...Array.from(cosines(document)).slice(0, values[0]));
            });
          }
          for (let d = 0; d < documents.length; d++) documents[d] = Math.max(0, documents[d] - threshold);
          return { documents, passages: () => [] };
        },
      }));
    },
  });
}
