import { allEnded } from '../concurrency.js';
import type { DecodedDocument } from '../contracts/decoding.js';
import type { Ranking } from '../contracts/engine.js';
import type { GuideQueryOptions, GuideScores } from '../contracts/stages.js';
import type { CorpusView } from '../indexing/corpus.js';
import type { Pipeline } from '../plugin-host/pipeline.js';
import { topIndices } from '../top.js';
import { currentWeights, type RankingWeights } from '../training/checkpoint.js';
import type { IdentifierTrie } from '../trie/trie.js';
import { coverageOf, currentTrie } from './coverage.js';
import { defaultWeights } from './default-weights.js';
import type { QueryScorer } from './query-scorer.js';
import type { TrainedModel } from './trained-model.js';

export interface SearchContext {
  view: CorpusView;
  pipeline: Pipeline;
  model?: TrainedModel;
}

export interface RankRequest {
  ranking: Ranking;
  k: number;
  /** Every document, if absent. */
  candidates?: readonly number[];
  decoding?: string;
}

export interface WeightedGuide {
  name: string;
  weight: number;
  weakBelow: number;
  scores: GuideScores;
}

/** Untrained documents borrow from this many of the best trained ones, whatever k is. */
const LENDERS = 10;

const byScore = (a: DecodedDocument, b: DecodedDocument): number => b.score - a.score;

/** Ranks documents for one query in one commit. Guides and the model's encoder each run at most once. */
export class Ranker {
  readonly weights: RankingWeights;
  private guided: Promise<WeightedGuide[]> | undefined;

  private constructor(
    readonly context: SearchContext,
    private readonly query: string,
    private readonly guideOptions: GuideQueryOptions,
    readonly model: () => Promise<{ trie: IdentifierTrie; scorer: QueryScorer }>,
  ) {
    const { pipeline } = context;
    this.weights =
      currentWeights(context.model?.checkpoint, pipeline.settings) ??
      defaultWeights(pipeline, context.model?.checkpoint);
  }

  /** One for each query. Used at the same time, they share passes through the models. */
  static for(
    context: SearchContext,
    queries: readonly string[],
    guideOptions: GuideQueryOptions = { useHeldBackLabels: true },
  ): Ranker[] {
    const texts = queries.map((query) => query.toWellFormed());
    let trie: IdentifierTrie | undefined;
    let scorers: Promise<QueryScorer[]> | undefined;
    return texts.map(
      (text, index) =>
        new Ranker(context, text, guideOptions, async () => {
          trie ??= currentTrie(context.view, context.model!);
          scorers ??= context.model!.scorers(
            trie,
            texts,
            (number) => context.view.catalog.byNumber(number) !== undefined,
          );
          return { trie, scorer: (await scorers)[index] };
        }),
    );
  }

  guides(): Promise<WeightedGuide[]> {
    const { view, pipeline } = this.context;
    return (this.guided ??= Promise.all(
      pipeline.guides.map(async ({ name, guide }) => ({
        name,
        weight: this.weights.guides[name],
        weakBelow: guide.weakBelow,
        scores: await guide.score(this.query, view.guideIndex(name), this.guideOptions),
      })),
    ));
  }

  /** `both` is whichever of the two exist. */
  async rank(request: RankRequest): Promise<DecodedDocument[]> {
    const { view, pipeline, model } = this.context;
    const usesGuides = request.ranking !== 'model' && pipeline.guides.length > 0;
    // Started now, the encoder can take another lane while the guides work.
    const encoding = request.ranking === 'guides' || !model ? undefined : this.model();
    const [guideScores] = await allEnded([usesGuides ? this.guideTotals() : undefined, encoding] as const);
    if (request.ranking === 'guides' || !model) {
      return bestGuided(request.candidates ?? view.catalog.liveNumbers, guideScores!, request.k);
    }

    const coverage = coverageOf(view, model);
    const known = request.candidates?.filter((document) => !coverage.unknown.has(document)) ?? coverage.known;
    const unknown = request.candidates?.filter((document) => coverage.unknown.has(document)) ?? [
      ...coverage.unknown,
    ];
    const k = guideScores && unknown.length > 0 ? Math.max(request.k, LENDERS) : request.k;
    const decoded = await this.decode(known, k, guideScores, request.decoding);
    if (guideScores) {
      const borrowers = bestGuided(unknown, guideScores, request.k).map((own) =>
        this.borrow(own, decoded.slice(0, LENDERS), guideScores),
      );
      return [...decoded, ...borrowers].sort(byScore).slice(0, request.k);
    }
    // The model has no opinion of these, so they come after all that it has ranked.
    const last = (decoded.at(-1)?.score ?? 0) - 1;
    return [
      ...decoded,
      ...unknown.slice(0, k - decoded.length).map((document) => ({ document, score: last })),
    ];
  }

  private async guideTotals(): Promise<Float32Array> {
    const totals = new Float32Array(this.context.view.catalog.size);
    for (const { weight, scores } of await this.guides()) {
      for (let document = 0; document < totals.length; document++)
        totals[document] += weight * scores.documents[document];
    }
    return totals;
  }

  private async decode(
    candidates: readonly number[],
    k: number,
    guideScores?: Float32Array,
    decoding?: string,
  ): Promise<DecodedDocument[]> {
    if (candidates.length === 0) return [];
    const { pipeline } = this.context;
    const { trie, scorer } = await this.model();
    const { normalised, scoreChildren, scoreTokens } = scorer;
    const modelWeight = guideScores ? this.weights.model : 1;
    const { aggregate } = pipeline.settings.search;
    return pipeline.decode(
      { trie, k, aggregate, candidates, guideScores, modelWeight, normalised, scoreChildren, scoreTokens },
      decoding,
    );
  }

  /** An untrained document takes the log-probability of the trained one that the guides rate most alike. */
  private borrow(
    own: DecodedDocument,
    lenders: DecodedDocument[],
    guideScores: Float32Array,
  ): DecodedDocument {
    const [nearest] = topIndices(
      lenders.map(({ document }) => -Math.abs(guideScores[document] - own.score)),
      1,
    );
    const logProb = lenders[nearest]?.logProb;
    return logProb === undefined ? own : { ...own, logProb, score: own.score + this.weights.model * logProb };
  }
}

function bestGuided(candidates: readonly number[], guideScores: Float32Array, k: number): DecodedDocument[] {
  const scores = candidates.map((document) => guideScores[document]);
  return topIndices(scores, k).map((index) => ({ document: candidates[index], score: scores[index] }));
}
