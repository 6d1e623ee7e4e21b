import type { Ranking } from '../../contracts/engine.js';
import { bootstrapInterval, pairedDifference } from '../bootstrap.js';
import { mean, type MetricName } from '../metrics.js';
import type { Cell } from './grid.js';
import type { Effort, RunRecord } from './run.js';

export interface Estimate {
  mean: number;
  /** 95%, bootstrapped over queries. */
  interval: [number, number];
}

export interface Figure extends Estimate {
  bySeed: number[];
  /** This cell less its group's first, paired by query. */
  difference?: Estimate;
}

export interface CellResult extends Pick<Cell, 'name' | 'settings' | 'labels' | 'published'> {
  /** The finished ones. */
  runs: (Effort & { seed: number })[];
  figures: Partial<Record<Ranking, Partial<Record<MetricName, Figure>>>>;
}

export interface AblationResult {
  title: string;
  data: string;
  queries: number;
  depth: number;
  seeds: number;
  steps?: number;
  budgetSeconds?: number;
  rankings: Ranking[];
  groups: { name: string; cells: CellResult[] }[];
}

/** Scores by seed, then by query. */
function scoresOf(records: RunRecord[], ranking: Ranking, metric: MetricName): number[][] {
  return records.flatMap(({ scores }) => (scores[ranking]?.[metric] ? [scores[ranking][metric]] : []));
}

const overSeeds = (scores: number[][]): number[] =>
  scores[0].map((_, query) => mean(scores.map((ofSeed) => ofSeed[query])));

function figureOf(scores: number[][], baseline: number[][]): Figure {
  const byQuery = overSeeds(scores);
  const figure = { mean: mean(byQuery), interval: bootstrapInterval(byQuery), bySeed: scores.map(mean) };
  return baseline.length > 0
    ? { ...figure, difference: pairedDifference(byQuery, overSeeds(baseline)) }
    : figure;
}

function cellResult(
  { name, settings, labels, published }: Cell,
  records: RunRecord[],
  baseline: RunRecord[],
): CellResult {
  const figures: CellResult['figures'] = {};
  for (const [ranking, scores] of Object.entries(records[0]?.scores ?? {}) as [Ranking, object][]) {
    for (const metric of Object.keys(scores) as MetricName[]) {
      (figures[ranking] ??= {})[metric] = figureOf(
        scoresOf(records, ranking, metric),
        scoresOf(baseline, ranking, metric),
      );
    }
  }
  const runs = records.map(({ seed, steps, examples, seconds }) => ({ seed, steps, examples, seconds }));
  return { name, labels, published, runs, figures, settings };
}

/** `records` holds each cell's finished runs. */
export function summariseGroups(cells: Cell[], records: RunRecord[][]): AblationResult['groups'] {
  return [...new Set(cells.map(({ group }) => group))].map((name) => {
    const members = [...cells.keys()].filter((index) => cells[index].group === name);
    const [first] = members;
    return {
      name,
      cells: members.map((index) =>
        cellResult(cells[index], records[index], index === first ? [] : records[first]),
      ),
    };
  });
}
