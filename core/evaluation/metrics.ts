import type { Metrics } from '../contracts/engine.js';

export const METRIC_NAMES = ['R@1', 'R@10', 'MRR@10', 'MRR@100', 'nDCG@10'] as const;

export type MetricName = (typeof METRIC_NAMES)[number];
export type QueryScores = Record<MetricName, number>;

function discountedGainAt10(grades: number[]): number {
  return grades
    .slice(0, 10)
    .reduce((sum, grade, index) => sum + Math.max(grade, 0) / Math.log2(index + 2), 0);
}

/**
 * R@k is 1 if a relevant document is in the top k, which is trec_eval's `success`. nDCG@10 is its
 * `ndcg_cut_10`: the gain is the grade. A repeated id counts once, at its first rank.
 */
export function scoreQuery(rankedIds: readonly string[], grades: ReadonlyMap<string, number>): QueryScores {
  const ranked = Array.from(new Set(rankedIds), (id) => grades.get(id) ?? 0);
  const rank = ranked.findIndex((grade) => grade > 0) + 1 || Infinity;
  const ideal = discountedGainAt10([...grades.values()].sort((a, b) => b - a));
  return {
    'R@1': rank <= 1 ? 1 : 0,
    'R@10': rank <= 10 ? 1 : 0,
    'MRR@10': rank <= 10 ? 1 / rank : 0,
    'MRR@100': rank <= 100 ? 1 / rank : 0,
    'nDCG@10': ideal > 0 ? discountedGainAt10(ranked) / ideal : 0,
  };
}

/** 0 for no values. */
export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / (values.length || 1);
}

export function meanMetrics(scores: readonly QueryScores[]): Metrics {
  const means = METRIC_NAMES.map((name) => [name, mean(scores.map((score) => score[name]))]);
  return { queries: scores.length, ...(Object.fromEntries(means) as QueryScores) };
}
