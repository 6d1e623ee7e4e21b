import { isDeepStrictEqual } from 'node:util';
import type { DecodedDocument } from '../contracts/decoding.js';
import type { Json } from '../contracts/documents.js';
import type { PluginKind } from '../contracts/plugin.js';
import type { GuideDocument, SegmentedDocument } from '../contracts/stages.js';
import { createRandom } from '../random.js';
import { evaluateLoss } from '../training/loss-probe.js';
import { SAMPLE_QUERIES, sampleCorpus } from './conformance-corpus.js';
import { memoryGuideIndex } from './conformance-guide-index.js';
import { TOY_DOCUMENTS, type ToyChoices, toyDecodingRequest } from './conformance-trie.js';
import type { Pipeline } from './pipeline.js';

/** Applies the plugin anew, as a later process would. */
export type Start = () => Pipeline;

export interface KindChecks {
  /** Runs the plugin on the corpus. The pipeline checks the form of each result. */
  exercise(pipeline: Pipeline, corpus: SegmentedDocument[]): Promise<unknown>;
  /** By name. Each throws if it fails. */
  checks?: Record<string, (start: Start) => Promise<void>>;
}

export function insist(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new Error(problem);
}

async function inTurn<Item, Result>(items: Item[], work: (item: Item) => Result): Promise<Awaited<Result>[]> {
  const results: Awaited<Result>[] = [];
  for (const item of items) results.push(await work(item));
  return results;
}

function passagesOf(corpus: SegmentedDocument[]): { document: SegmentedDocument; passage: number }[] {
  return corpus.flatMap((document) => document.passages.map((_, passage) => ({ document, passage })));
}

async function fit(pipeline: Pipeline, corpus: SegmentedDocument[]): Promise<Json | undefined> {
  async function* stream(): AsyncGenerator<SegmentedDocument> {
    yield* corpus;
  }
  return structuredClone(await pipeline.fitIdentifiers(stream()));
}

const segmentation: KindChecks = {
  exercise: (pipeline, corpus) => inTurn(corpus, (document) => pipeline.segment(document)),
  checks: {
    async 'valid offsets'(start) {
      const pipeline = start();
      for (const document of sampleCorpus()) {
        for (const [i, passage] of (await pipeline.segment(document)).entries()) {
          insist(
            passage.start === undefined || document.text.slice(passage.start, passage.end) === passage.text,
            `The offsets of passage ${i} of "${document.id}" do not give its text. Leave them out for a paraphrase.`,
          );
        }
      }
    },
  },
};

const identifier: KindChecks = {
  async exercise(pipeline, corpus) {
    const state = await fit(pipeline, corpus);
    return inTurn(corpus, (document) => pipeline.identify(document, state));
  },
  checks: {
    async 'stable identifiers'(start) {
      // Half of the documents arrive after the fit.
      const corpus = sampleCorpus();
      const first = start();
      const state = await fit(first, corpus.slice(0, corpus.length / 2));
      const together = await inTurn(corpus, (document) => first.identify(document, state));
      for (const [i, document] of corpus.entries()) {
        insist(
          isDeepStrictEqual(await start().identify(document, structuredClone(state)), together[i]),
          `The identifiers of "${document.id}" depend on more than the document and the fitted state.`,
        );
      }
    },
  },
};

const generator: KindChecks = {
  exercise(pipeline, corpus) {
    const random = createRandom(1);
    return inTurn(passagesOf(corpus), async (request) =>
      pipeline.samplesQueries
        ? Array.from({ length: 8 }, (_, turn) => pipeline.sampleQuery({ ...request, random, turn }))
        : pipeline.generateQueries(request),
    );
  },
};

const filter: KindChecks = {
  exercise: (pipeline, corpus) =>
    inTurn(passagesOf(corpus), (request) => pipeline.filterQueries(SAMPLE_QUERIES, request)),
};

const alignment: KindChecks = {
  exercise: (pipeline, corpus) =>
    inTurn(corpus, (document) => inTurn(SAMPLE_QUERIES, (query) => pipeline.align({ query, document }))),
};

const loss: KindChecks = {
  exercise: async (pipeline) => evaluateLoss(pipeline.loss()),
  checks: {
    async 'finite losses'(start) {
      const { losses, targets } = evaluateLoss(start().loss());
      losses.forEach((value, i) => {
        const example = `an example with ${targets[i].length} targets of log-probability about ${Math.round(targets[i][0].logProb)}`;
        insist(Number.isFinite(value), `The loss is ${value} for ${example}.`);
      });
    },
  },
};

function toyChoices(): ToyChoices[] {
  const all = Array.from({ length: TOY_DOCUMENTS }, (_, document) => document);
  const guideScores = Float32Array.from(all, (document) => (document * 7) % 4);
  const scopes = [1, 3, 50].flatMap((k) => [all, [1, 4], [5]].map((candidates) => ({ k, candidates })));
  return scopes.flatMap((scope): ToyChoices[] => [
    { ...scope, aggregate: 'max', normalised: false, modelWeight: 1 },
    { ...scope, aggregate: 'sum', normalised: true, modelWeight: 1 },
    { ...scope, aggregate: 'max', normalised: true, modelWeight: 0.1, guideScores },
    { ...scope, aggregate: 'sum', normalised: false, modelWeight: 0, guideScores },
  ]);
}

function decodeAll(pipeline: Pipeline): Promise<DecodedDocument[][]> {
  return inTurn(toyChoices(), (choices) => pipeline.decode(toyDecodingRequest(choices)));
}

const decoding: KindChecks = {
  exercise: decodeAll,
  checks: {
    async 'only known identifiers decoded'(start) {
      // The pipeline refuses a document that is no candidate, and the toy trie a step outside it.
      const rankings = await decodeAll(start());
      insist(
        rankings.every(({ length }) => length > 0),
        'It returned nothing although there were candidates.',
      );
    },
    async 'best first'(start) {
      for (const ranking of await decodeAll(start())) {
        insist(
          ranking.every(({ score }, i) => i === 0 || score <= ranking[i - 1].score),
          'A document comes after one with a lower score.',
        );
      }
    },
  },
};

async function guideScores(
  pipeline: Pipeline,
  documents: GuideDocument[],
  useHeldBackLabels: boolean,
): Promise<unknown> {
  const [{ guide }] = pipeline.guides;
  await guide.prepare?.();
  // Number 0 stands for a removed document.
  const index = memoryGuideIndex([undefined, ...(await guide.index(documents))]);
  return inTurn(SAMPLE_QUERIES, async (query) => {
    const scores = await guide.score(query, index, { useHeldBackLabels });
    return [scores.documents.slice(), documents.map((_, i) => Array.from(scores.passages(i + 1)))];
  });
}

function labelled(corpus: SegmentedDocument[], heldBack: string[]): GuideDocument[] {
  const labels = heldBack.map((query) => ({ query, heldBack: true }));
  return corpus.map((document, i) => ({ ...document, labels: i === 1 ? labels : [] }));
}

const guide: KindChecks = {
  exercise: (pipeline, corpus) => guideScores(pipeline, labelled(corpus, SAMPLE_QUERIES), true),
  checks: {
    async 'held-back labels count for nothing'(start) {
      const withLabels = await guideScores(start(), labelled(sampleCorpus(), SAMPLE_QUERIES), false);
      const without = await guideScores(start(), labelled(sampleCorpus(), []), false);
      insist(
        isDeepStrictEqual(withLabels, without),
        'They change its scores although "useHeldBackLabels" is false.',
      );
    },
  },
};

export const KIND_CHECKS: Record<PluginKind, KindChecks> = {
  segmentation,
  identifier,
  generator,
  filter,
  alignment,
  loss,
  decoding,
  guide,
};
