import type { Plugin, PluginContext } from '../../core/contracts/plugin.js';
import type { SegmentedDocument } from '../../core/contracts/stages.js';
import { builtIn } from '../built-in.js';
import { hashNumber, seedOption } from '../seeded.js';
import { embedderOption, embedPassages } from '../text/embedding.js';
import { passageInContext } from '../text/passages.js';
import { clusterPath, type ClusterTree, growTree, type TreeShape } from './cluster-tree.js';

interface SemanticOptions extends TreeShape {
  model: string;
  sampleSize: number;
  seed: number;
}

/** T5 keeps the ids below this for padding, the end of a sequence and unknown text. */
const FIRST_TOKEN = 3;
const EMBEDDING_BATCH = 256;

/** The passages with the lowest hashes: a sample in random order that the corpus's own order cannot change. */
async function samplePassages(
  corpus: AsyncIterable<SegmentedDocument>,
  { sampleSize, seed }: SemanticOptions,
): Promise<string[]> {
  const sample: { rank: number; text: string }[] = [];
  const shrink = (): unknown => sample.sort((a, b) => a.rank - b.rank).splice(sampleSize);
  for await (const document of corpus) {
    document.passages.forEach((passage, i) => {
      sample.push({ rank: hashNumber(seed, document.id, i), text: passageInContext(document, passage) });
    });
    if (sample.length > 2 * sampleSize) shrink();
  }
  shrink();
  return sample.map(({ text }) => text);
}

async function fitTree(
  corpus: AsyncIterable<SegmentedDocument>,
  options: SemanticOptions,
  context: PluginContext,
): Promise<ClusterTree | null> {
  const texts = await samplePassages(corpus, options);
  if (texts.length === 0) return null;
  const embedder = await context.models.embedder(options.model);
  const vectors: Float32Array[] = [];
  while (vectors.length < texts.length) {
    context.signal()?.throwIfAborted();
    vectors.push(...(await embedder.embed(texts.slice(vectors.length, vectors.length + EMBEDDING_BATCH))));
    context.report({
      type: 'work',
      task: 'embedding passages to cluster',
      done: vectors.length,
      total: texts.length,
    });
  }
  return growTree(vectors, options, context.signal());
}

export function semantic(): Plugin<SemanticOptions> {
  return builtIn<SemanticOptions>({
    name: 'semantic',
    kind: 'identifier',
    outputVersion: 1,
    description: "A passage's path through hierarchical k-means clusters of embeddings, as in DSI.",
    options: {
      model: embedderOption,
      branches: { description: 'Clusters at each level.', default: 10, integer: true, min: 2, max: 256 },
      leafSize: {
        description: 'A cluster with more sampled passages is split.',
        default: 100,
        integer: true,
        min: 1,
      },
      sampleSize: {
        description: 'The most passages to fit clusters on.',
        default: 20_000,
        integer: true,
        min: 1,
      },
      seed: seedOption,
    },
    apply(hooks, options, context) {
      hooks.identifierFit.tapPromise('semantic', (corpus) => fitTree(corpus, options, context));
      hooks.identifier.tapPromise('semantic', async ({ document, state }) => {
        const [vectors] = await embedPassages(await context.models.embedder(options.model), [document]);
        return vectors.map((vector) => {
          // The engine numbers the passages within a leaf. Each level has tokens of its own.
          const path = state ? clusterPath(state as ClusterTree, vector) : [0];
          return [
            [{ tokens: path.map((cluster, level) => FIRST_TOKEN + level * options.branches + cluster) }],
          ];
        });
      });
    },
  });
}
