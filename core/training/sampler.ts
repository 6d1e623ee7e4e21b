import { setImmediate as nextTurn } from 'node:timers/promises';
import type { TrainingSettings } from '../contracts/settings.js';
import { PdmrError, throwIfAborted } from '../errors.js';
import type { Pipeline } from '../plugin-host/pipeline.js';
import { createRandom, pick, type Random } from '../random.js';
import { Cycle, deal } from './cycle.js';
import { Stream } from './stream.js';
import type { TrainingDocument } from './training-corpus.js';

/** A query and its primary passage. */
export interface Pair {
  query: string;
  owner: TrainingDocument;
  passage: number;
  /** Whether a person asked it. */
  isLabelled?: boolean;
}

export interface AlignedLabel {
  query: string;
  count: number;
  owner: TrainingDocument;
  passages: number[];
}

export interface SamplerOptions {
  documents: TrainingDocument[];
  /** Those that the model has yet to learn. */
  fresh: Set<TrainingDocument>;
  /** The numbers of those whose paths a new branch has changed. */
  disturbed: Set<number>;
  labels: AlignedLabel[];
  /** Absent where the generator draws a query for every example. */
  generated?: Map<TrainingDocument, string[][]>;
  pipeline: Pipeline;
  seed: number;
}

/** One way of making an example for a document. `round` counts its earlier turns. */
interface Source {
  owner: TrainingDocument;
  draw(round: number, random: Random): Pair;
}

/** New documents get at least this share of an update, and the rest replays the old. */
const FRESH_SHARE = 0.5;
/** Without `epochs`, a default plan shows the model each passage this many times. */
export const EXAMPLES_PER_PASSAGE = 24;
/** With `epochs`, a generator that draws afresh counts as having written this many for each passage. */
export const DRAWS_PER_EPOCH = 8;

const repeated = <Item>(item: Item, times: number): Item[] => new Array<Item>(times).fill(item);

/** A click log's counts raise a pair's weight, but slowly, so that no query takes over. */
const labelWeight = ({ count }: AlignedLabel): number => 1 + Math.floor(Math.log2(count));

export async function alignLabels(
  documents: TrainingDocument[],
  pipeline: Pipeline,
  signal?: AbortSignal,
): Promise<AlignedLabel[]> {
  const aligned: AlignedLabel[] = [];
  for (const owner of documents) {
    for (const { query, count, heldBack } of owner.labels) {
      // A plugin that never waits would otherwise hold the event loop through a whole click log.
      await nextTurn();
      throwIfAborted(signal);
      if (!heldBack)
        aligned.push({
          query,
          count,
          owner,
          passages: await pipeline.align({ query, document: owner.document }),
        });
    }
  }
  return aligned.filter(({ passages }) => passages.length > 0);
}

/** The training examples of a plan, by position. The same position always gives the same one. */
export class Sampler {
  /** How many examples a plan takes if nothing else sets its length. */
  readonly defaultExamples: number;
  /** How much of the corpus is new to the model. */
  readonly freshFraction: number;
  private readonly streams: Record<'fresh' | 'replay' | 'fair', Stream<Source>>;
  private readonly freshShare: number;

  constructor(private readonly options: SamplerOptions) {
    const { documents, fresh, disturbed, labels, seed } = options;
    const training = options.pipeline.settings.training;
    const sources =
      training.epochs === null
        ? documents.flatMap((owner) => this.documentSource(owner))
        : this.epochSources(training);
    const isFresh = ({ owner }: Source): boolean => fresh.has(owner);
    const replay = sources
      .filter((source) => !isFresh(source))
      .flatMap((source) => repeated(source, disturbed.has(source.owner.number) ? 2 : 1));
    const labelled =
      training.epochs === null
        ? labels.flatMap((label) => repeated(labelSource(label), labelWeight(label)))
        : [];
    if (sources.length + labelled.length === 0) {
      throw new PdmrError(
        'BAD_CONFIG',
        'There are no queries to train on. Check the generator and the filter, or give --labels.',
      );
    }
    // New documents bring their labels along, or a short update would never come round to them.
    const stream = (synthetic: Source[], ofLabels: Source[], first: number): Stream<Source> =>
      new Stream(synthetic, ofLabels, training.labelShare, [
        [seed, first],
        [seed, first + 2],
      ]);
    this.streams = {
      fresh: stream(sources.filter(isFresh), labelled.filter(isFresh), 1),
      replay: stream(
        replay,
        labelled.filter((source) => !isFresh(source)),
        5,
      ),
      fair: stream(sources, labelled, 1),
    };

    this.freshFraction = fresh.size / documents.length;
    const freshCount = this.streams.fresh.size;
    const share = this.streams.replay.size === 0 ? 1 : Math.min(1, freshCount / this.streams.fair.size);
    this.freshShare = freshCount === 0 ? 0 : Math.max(FRESH_SHARE, share);
    const passages = [...fresh].reduce((sum, { ofPassage }) => sum + ofPassage.length, 0);
    const forFresh =
      training.epochs === null ? passages * EXAMPLES_PER_PASSAGE : freshCount * training.epochs;
    this.defaultExamples = forFresh / (this.freshShare || 1);
  }

  at(position: number, random: Random): Pair {
    const dealt = deal(position, this.freshShare);
    const { item, round } = this.streams[dealt.toFirst ? 'fresh' : 'replay'].at(dealt.position);
    return item.draw(round, random);
  }

  isFresh(document: TrainingDocument): boolean {
    return this.options.fresh.has(document);
  }

  /** For each document number, its share of the examples, and its share if no document were favoured. */
  chances(): Map<number, { actual: number; fair: number }> {
    const { fresh, replay, fair } = this.streams;
    const chances = new Map(this.options.documents.map(({ number }) => [number, { actual: 0, fair: 0 }]));
    for (const [{ owner }, share] of fresh.shares())
      chances.get(owner.number)!.actual += share * this.freshShare;
    for (const [{ owner }, share] of replay.shares())
      chances.get(owner.number)!.actual += share * (1 - this.freshShare);
    for (const [{ owner }, share] of fair.shares()) chances.get(owner.number)!.fair += share;
    return chances;
  }

  private query(owner: TrainingDocument, passage: number, round: number, random: Random): Pair {
    const written = this.options.generated?.get(owner)![passage];
    const query = written
      ? written[round % written.length]
      : this.options.pipeline.sampleQuery({
          document: owner.document,
          passage,
          random,
          turn: this.firstTurn(owner, passage) + round,
        });
    return { query, owner, passage };
  }

  /** Differs between plans, or short ones would all train on the same few sentences. */
  private firstTurn({ identifiers }: TrainingDocument, passage: number): number {
    return Math.floor(createRandom(this.options.seed, 8, identifiers[0].name % 2 ** 32, passage)() * 2 ** 20);
  }

  /** Visits every passage that has queries before it repeats any. */
  private documentSource(owner: TrainingDocument): Source[] {
    const written = this.options.generated?.get(owner);
    const usable = [...owner.ofPassage.keys()].filter((passage) => written?.[passage].length !== 0);
    const passages = new Cycle(usable, [this.options.seed, 4, owner.identifiers[0].name % 2 ** 32]);
    const draw = (turn: number, random: Random): Pair => {
      const { item: passage, round } = passages.at(turn);
      return this.query(owner, passage, round, random);
    };
    return usable.length > 0 ? [{ owner, draw }] : [];
  }

  /** The paper's data set: every generated query once, and every aligned labelled pair many times. */
  private epochSources({ labelRepeats }: TrainingSettings): Source[] {
    const { documents, generated, labels } = this.options;
    const synthetic = documents.flatMap((owner) =>
      owner.ofPassage.flatMap((_, passage) => {
        const length = generated?.get(owner)![passage].length ?? DRAWS_PER_EPOCH;
        return Array.from({ length }, (_, index): Source => ({
          owner,
          draw: (epoch, random) => this.query(owner, passage, epoch * length + index, random),
        }));
      }),
    );
    const labelled = labels.flatMap((label) =>
      label.passages.flatMap((passage) =>
        repeated(labelSource({ ...label, passages: [passage] }), labelRepeats * labelWeight(label)),
      ),
    );
    return synthetic.concat(labelled);
  }
}

function labelSource({ query, owner, passages }: AlignedLabel): Source {
  return {
    owner,
    draw: (_round, random) => ({ query, owner, passage: pick(passages, random), isLabelled: true }),
  };
}

/** The source of chance for one example. */
export function exampleRandom(seed: number, position: number): Random {
  return createRandom(seed, 0, position);
}
