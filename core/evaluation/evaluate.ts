import type { JudgedQuery } from '../contracts/documents.js';
import type {
  EvaluateOptions,
  Evaluation,
  Metrics,
  PerMetric,
  Ranking,
  RankingReport,
} from '../contracts/engine.js';
import type { Report } from '../contracts/events.js';
import { PdmrError, throwIfAborted } from '../errors.js';
import { Ranker, type SearchContext } from '../search/ranker.js';
import { canRank, cannotRank, type Searcher } from '../search/searcher.js';
import { checkQuery, checkRanking, RANKINGS } from '../search/validate.js';
import { bootstrapInterval } from './bootstrap.js';
import { meanMetrics, METRIC_NAMES, scoreQuery, type QueryScores } from './metrics.js';

export function checkDepth(depth: number | undefined): void {
  if (depth !== undefined && depth !== 10 && depth !== 100)
    throw new PdmrError('BAD_USAGE', `The depth must be 10 or 100, not ${depth}.`);
}

interface Outcome {
  query: JudgedQuery;
  seen: boolean;
  /** The index has it as a label. */
  leaked: boolean;
  runs: Partial<Record<Ranking, { id: string; score: number }[]>>;
}

/** With documents named by id, though the judgments may name them by URL. */
function resolved(query: JudgedQuery, { view }: SearchContext): JudgedQuery {
  return {
    ...query,
    grades: new Map([...query.grades].map(([name, grade]) => [view.resolve(name)?.id ?? name, grade])),
  };
}

async function run(
  query: JudgedQuery,
  context: SearchContext,
  rankings: Ranking[],
  { decoding, depth = 100 }: EvaluateOptions,
): Promise<Outcome> {
  const { view } = context;
  const relevant = [...query.grades].flatMap(([id, grade]) =>
    grade > 0 ? (view.catalog.byId(id) ?? []) : [],
  );
  const labels = relevant.flatMap(({ number }) => view.labels(number));
  const outcome: Outcome = {
    query,
    seen: labels.length > 0,
    leaked: labels.some((label) => label.query === query.text),
    runs: {},
  };
  const [ranker] = Ranker.for(context, [query.text]);
  for (const ranking of rankings) {
    const ranked = await ranker.rank({ ranking, k: depth, decoding });
    outcome.runs[ranking] = ranked.map(({ document, score }) => ({
      id: view.catalog.byNumber(document)!.id,
      score,
    }));
  }
  return outcome;
}

function summarise(
  outcomes: Outcome[],
  ranking: Ranking,
  { depth, keepRuns, keepScores }: EvaluateOptions,
): RankingReport {
  const scores = outcomes.map(({ query, runs }) =>
    scoreQuery(
      runs[ranking]!.map(({ id }) => id),
      query.grades,
    ),
  );
  const atDepth = <Values extends { 'MRR@100'?: unknown }>(values: Values): Values => {
    if (depth === 10) delete values['MRR@100'];
    return values;
  };
  const perMetric = <Value>(valueOf: (values: number[]) => Value): PerMetric<Value> =>
    atDepth(
      Object.fromEntries(
        METRIC_NAMES.map((name) => [name, valueOf(scores.map((score) => score[name]))]),
      ) as PerMetric<Value>,
    );
  const means = (of: QueryScores[]): Metrics => atDepth(meanMetrics(of));
  return {
    all: means(scores),
    seen: means(scores.filter((_, index) => outcomes[index].seen)),
    unseen: means(scores.filter((_, index) => !outcomes[index].seen)),
    intervals: perMetric(bootstrapInterval),
    ...(keepScores && { scores: perMetric((values) => values) }),
    ...(keepRuns && {
      run: Object.fromEntries(outcomes.map(({ query, runs }) => [query.id, runs[ranking]!])),
    }),
  };
}

function usableRankings(asked: Ranking[] | undefined, context: SearchContext): Ranking[] {
  const missing = (asked ?? ['both']).find((ranking) => !canRank(ranking, context));
  if (missing) throw cannotRank(missing);
  return asked ?? RANKINGS.filter((ranking) => canRank(ranking, context));
}

/** Ranks judged queries and measures the rankings. It changes nothing in the index. */
export async function evaluate(
  given: JudgedQuery[],
  searcher: Searcher,
  report: Report,
  options: EvaluateOptions,
): Promise<Evaluation> {
  given.forEach(({ text }) => checkQuery(text));
  checkDepth(options.depth);
  options.rankings?.forEach(checkRanking);
  const { rankings, queries } = await searcher.read(true, async (context) => {
    if (options.decoding !== undefined) context.pipeline.requireDecoding(options.decoding);
    const queries = given.map((query) => resolved(query, context));
    const absent = queries.filter(
      ({ grades }) => ![...grades].some(([id, grade]) => grade > 0 && context.view.catalog.byId(id)),
    ).length;
    if (absent === queries.length) {
      throw new PdmrError(
        'BAD_INPUT',
        'No query has a relevant document in this index. Index the corpus that the judgments are for.',
      );
    }
    if (absent > 0)
      report({
        type: 'notice',
        level: 'warning',
        message: `${absent} queries have no relevant document in the index, and count as misses.`,
      });
    return { queries, rankings: usableRankings(options.rankings, context) };
  });

  const outcomes: Outcome[] = [];
  for (const query of queries) {
    throwIfAborted(options.signal);
    outcomes.push(
      await searcher.read(true, (context) => run(query, context, usableRankings(rankings, context), options)),
    );
    report({ type: 'work', task: 'evaluating', done: outcomes.length, total: queries.length });
  }
  const leaked = outcomes.filter((outcome) => outcome.leaked).length;
  if (leaked > 0)
    report({
      type: 'notice',
      level: 'warning',
      message: `${leaked} of these queries are also labels in the index, so the figures lean high.`,
    });
  return Object.fromEntries(rankings.map((ranking) => [ranking, summarise(outcomes, ranking, options)]));
}
