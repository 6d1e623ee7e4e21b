import { allEnded, forEachAtOnce } from '../concurrency.js';
import type { Ranking, SearchOptions, SearchResult } from '../contracts/engine.js';
import type { Models } from '../contracts/plugin.js';
import { PdmrError, throwIfAborted } from '../errors.js';
import { batches } from '../batches.js';
import type { Corpus, CorpusView } from '../indexing/corpus.js';
import type { Pipeline } from '../plugin-host/pipeline.js';
import { trainingOf } from '../training/checkpoint.js';
import { toHits } from './hits.js';
import type { ModelSlot } from './model-slot.js';
import { Ranker, type RankRequest, type SearchContext } from './ranker.js';
import { rerank, RERANKED } from './rerank.js';
import { checkQuery, checkSearchOptions } from './validate.js';

export interface SearcherParts {
  corpus: Corpus;
  slot: ModelSlot;
  models: Models;
  pipelineOf(view: CorpusView): Pipeline;
}

export function canRank(ranking: Ranking, { pipeline, model }: SearchContext): boolean {
  const has = { guides: pipeline.guides.length > 0, model: model !== undefined };
  return ranking === 'both' ? has.guides || has.model : has[ranking];
}

export function cannotRank(ranking: Ranking): PdmrError {
  return ranking === 'guides'
    ? new PdmrError(
        'BAD_USAGE',
        'This index has no guides. Use --ranking model, or add guides to its settings.',
      )
    : new PdmrError('NO_MODEL', 'This index has no trained model yet. Run "pdmr-engine train".');
}

type Answer = Omit<SearchResult, 'ms'>;

/** Queries that share a pass attend over each other's steps, so sharing pays only where each has few. */
const SHARING = { queries: 8, largestK: 20 };
/** Some groups' models run in other lanes while this thread ranks another. */
const GROUPS_AT_ONCE = 4;

function groupSize({ model, pipeline }: SearchContext, k: number): number {
  const isShallow = model?.checkpoint.model.branchTokensOnly && pipeline.settings.search.aggregate === 'sum';
  return !model || (isShallow && k <= SHARING.largestK) ? SHARING.queries : 1;
}

async function answer(ranker: Ranker, request: RankRequest, explain?: boolean): Promise<Answer> {
  const ranked = await ranker.rank(request);
  const guides = await ranker.guides();
  const isMatch = ({ document }: { document: number }): boolean =>
    guides.some(({ scores, weakBelow }) => scores.documents[document] >= weakBelow);
  return {
    results: await toHits(ranked, ranker, { ...request, explain }),
    weak: guides.length > 0 && !ranked.some(isMatch),
  };
}

/** Answers as many queries from `first` on as pay to answer together. */
async function answerGroup(
  context: SearchContext,
  queries: string[],
  first: number,
  options: SearchOptions & { k: number },
): Promise<Answer[]> {
  const { k, ranking = 'both', filter, decoding, explain, prefix } = options;
  if (!canRank(ranking, context)) throw cannotRank(ranking);
  if (decoding !== undefined) context.pipeline.requireDecoding(decoding);
  const request = { ranking, k, decoding, candidates: filter && context.view.matching(filter) };
  const rankers = Ranker.for(context, queries.slice(first, first + groupSize(context, k)), {
    useHeldBackLabels: true,
    prefix,
  });
  return allEnded(rankers.map((ranker) => answer(ranker, request, explain)));
}

/** Answers queries from the latest commit and checkpoint, whichever process made them. */
export class Searcher {
  private readonly prepared = new WeakSet<Pipeline>();

  constructor(private readonly parts: SearcherParts) {}

  async search(query: string, options: SearchOptions = {}): Promise<SearchResult> {
    const [result] = await this.searchMany([query], options);
    return result;
  }

  async searchMany(queries: string[], options: SearchOptions = {}): Promise<SearchResult[]> {
    queries.forEach(checkQuery);
    checkSearchOptions(options);
    const parts = Array.from(batches(queries, SHARING.queries), (own) => ({
      own,
      results: [] as SearchResult[],
    }));
    await forEachAtOnce(parts, GROUPS_AT_ONCE, async (part) => {
      part.results = await this.answerInGroups(part.own, options);
    });
    return parts.flatMap(({ results }) => results);
  }

  private async answerInGroups(queries: string[], options: SearchOptions): Promise<SearchResult[]> {
    const { k = 10 } = options;
    const results: SearchResult[] = [];
    const asked = { ...options, k: options.rerank ? Math.max(k, RERANKED) : k };
    while (results.length < queries.length) {
      throwIfAborted(options.signal);
      const started = performance.now();
      const { answers, reranker } = await this.read(options.ranking !== 'guides', async (context) => ({
        answers: await answerGroup(context, queries, results.length, asked),
        reranker: options.rerank && context.pipeline.settings.search.reranker,
      }));
      for (const { results: hits, weak } of answers) {
        const ordered = reranker
          ? await rerank(queries[results.length], hits, await this.parts.models.crossEncoder(reranker))
          : hits;
        results.push({ results: ordered.slice(0, k), weak, ms: performance.now() - started });
      }
    }
    return results;
  }

  /** Runs `use` on one commit. Models load between reads, so that nobody waits for the index meanwhile. */
  async read<Result>(needsModel: boolean, use: (context: SearchContext) => Promise<Result>): Promise<Result> {
    const { corpus, slot, pipelineOf } = this.parts;
    for (let hasReloaded = false; ;) {
      const outcome = await corpus.read(async (view) => {
        const pipeline = pipelineOf(view);
        const checkpoint = needsModel ? trainingOf(view.store.manifest)?.serving : undefined;
        const held = checkpoint && slot.take(checkpoint);
        try {
          if (!this.prepared.has(pipeline) || (held && !held.model))
            return { pipeline, loading: held?.ready };
          return { result: await use({ view, pipeline, model: held?.model }) };
        } catch (error) {
          // Another process may have repaired the file since the model opened it.
          if (hasReloaded || !held?.model?.isDamaged) throw error;
          hasReloaded = true;
          return { pipeline };
        } finally {
          void held?.release();
        }
      });
      if (!outcome.pipeline) return outcome.result;
      await Promise.all([outcome.loading, ...outcome.pipeline.guides.map(({ guide }) => guide.prepare?.())]);
      this.prepared.add(outcome.pipeline);
    }
  }
}
