import type { IndexOptions, TrainOptions } from '../contracts/engine.js';
import type { Estimate } from '../contracts/research.js';
import type { Settings, SettingsInput } from '../contracts/settings.js';
import type { Corpus } from '../indexing/corpus.js';
import { stateOf } from '../indexing/records.js';
import type { PluginHost } from '../plugin-host/host.js';
import type { Pipeline } from '../plugin-host/pipeline.js';
import { createRandom } from '../random.js';
import type { Device } from '../runtime/device.js';
import { gigaflopsOf } from '../runtime/speed.js';
import { resolveSettings } from '../settings/resolve.js';
import { checkTrainOptions } from '../training/planning.js';
import { EXAMPLES_PER_PASSAGE } from '../training/sampler.js';
import { DEFAULT_BUDGET_SECONDS, FEWEST_STEPS } from '../training/trainer.js';
import { CHARACTERS_PER_PASSAGE, corpusSize, type CorpusSize } from './corpus-size.js';

export interface EstimateContext {
  corpus: Corpus;
  host: PluginHost;
  device: Device;
  settings?: SettingsInput;
}

/** The weights of T5's published sizes that a token passes through. */
const T5_SIZES = {
  small: { encoder: 19e6, decoder: 25e6, output: 16e6 },
  base: { encoder: 85e6, decoder: 113e6, output: 25e6 },
  large: { encoder: 302e6, decoder: 403e6, output: 33e6 },
};
/** Tokens of a query, of the start that a document's identifiers share, and of the rest of each. */
const TOKENS = { whole: { query: 12, shared: 8, own: 6 }, branchesOnly: { query: 12, shared: 3, own: 1 } };
/** The share of a device's speed in matrix products that a training step reaches. */
const EFFICIENCY = 0.5;

/** A dry run downloads nothing, so the name has to tell. */
function sizeOf({ backbone }: Settings): keyof typeof T5_SIZES {
  return (['small', 'large'] as const).find((size) => backbone.toLowerCase().includes(size)) ?? 'base';
}

function operationsPerStep(pipeline: Pipeline, { passages, documents }: CorpusSize): number {
  const { model, training } = pipeline.settings;
  const weights = T5_SIZES[sizeOf(pipeline.settings)];
  const identifierCount = Math.max(1, Math.round(passages / (documents || 1)));
  const targets = pipeline.loss().prepare({ identifierCount, primary: 0, random: createRandom(0) }).length;
  const { query, shared, own } = model.branchTokensOnly ? TOKENS.branchesOnly : TOKENS.whole;
  const perDecoderToken = weights.decoder + (model.softmax === 'vocabulary' ? weights.output : 0);
  // A weight costs two operations forwards, two backwards, and two more for a gradient of its own.
  const perWeight = model.adapterRank === 0 ? 6 : 4;
  return (
    training.batchSize * perWeight * (query * weights.encoder + (shared + own * targets) * perDecoderToken)
  );
}

function stepsOf(
  { training }: Settings,
  size: CorpusSize,
  secondsPerStep: number,
  { steps, budgetSeconds }: TrainOptions,
): number {
  const affordable = (seconds = Infinity): number => Math.max(1, Math.floor(seconds / secondsPerStep));
  if (steps !== undefined || budgetSeconds !== undefined)
    return Math.min(steps ?? Infinity, affordable(budgetSeconds));
  const { epochs, batchSize, labelRepeats } = training;
  if (epochs !== null)
    return Math.ceil((epochs * (size.queries + labelRepeats * size.labelledPairs)) / batchSize);
  const wanted = Math.max(FEWEST_STEPS.first, Math.ceil((size.passages * EXAMPLES_PER_PASSAGE) / batchSize));
  return Math.min(wanted, affordable(DEFAULT_BUDGET_SECONDS));
}

/** What `index` and a first training would cost. It changes, sends and downloads nothing. */
export async function estimate(
  paths: string[],
  context: EstimateContext,
  options: IndexOptions & TrainOptions,
): Promise<Estimate> {
  checkTrainOptions(options);
  const { corpus, host } = context;
  const { store } = corpus;
  const stored = store.exists()
    ? await store.read((view) => {
        const state = stateOf(view.manifest);
        return state && { state, catalog: corpus.catalogOf(view, state) };
      })
    : undefined;
  const settings = resolveSettings(
    context.settings,
    stored && corpus.settingsOf(stored.state.setup),
    corpus.presets,
    host,
  );
  const pipeline = host.pipeline(settings, stored?.state.setup.plugins);
  const size = await corpusSize(paths, { corpus, host, pipeline, stored }, options);

  const device = await context.device.forLongWork();
  const gigaflops = await gigaflopsOf(await device.workspace());
  const secondsPerStep = operationsPerStep(pipeline, size) / (EFFICIENCY * gigaflops * 1e9);
  const steps = stepsOf(settings, size, secondsPerStep, options);
  const assumptions = [
    `A document that is yet to be segmented has a passage for every ${CHARACTERS_PER_PASSAGE} characters.`,
    size.llm.requests > 0 &&
      'LLM tokens are for those documents, at four bytes each, with no retries, thinking or cached replies.',
    `Training starts afresh on the whole corpus${settings.filter ? ', and the filter keeps every query' : ''}.`,
    `The backbone is the size of T5-${sizeOf(settings)}, and trains at half of the ${Math.round(gigaflops)} GFLOPS just measured on ${device.name}.`,
    'The time leaves out segmentation, embedding, query generation and validation.',
  ].filter((line) => line !== false);
  return {
    passages: size.passages,
    llm: size.llm,
    steps,
    trainingHours: (steps * secondsPerStep) / 3600,
    assumptions,
  };
}
