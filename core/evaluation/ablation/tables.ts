import type { Ranking } from '../../contracts/engine.js';
import { mean, type MetricName } from '../metrics.js';
import type { AblationResult, CellResult, Estimate } from './summary.js';

/** One group under one ranking, as the reports show it. */
export interface Section {
  heading: string;
  ranking: Ranking;
  cells: CellResult[];
  /** The first is the header. */
  rows: string[][];
}

const RANKING_NAMES = { model: 'the model alone', guides: 'the guides alone', both: 'model and guides' };
const NONE = '–';

export const percent = (value: number): string => (100 * value).toFixed(1).replace(/^-(0\.0)$/, '$1');
const signed = (value: number): string => percent(value).replace(/^(?!-|0\.0)/, '+');

export function withInterval(estimate: Estimate | undefined, format = percent): string {
  return estimate ? `${format(estimate.mean)} [${estimate.interval.map(format).join(', ')}]` : NONE;
}

function meanOfRuns({ runs }: CellResult, key: 'steps' | 'examples' | 'seconds'): string {
  const known = runs.flatMap((run) => run[key] ?? []);
  return known.length > 0 ? Math.round(mean(known)).toLocaleString('en-US') : NONE;
}

function rowsOf(cells: CellResult[], ranking: Ranking, { depth, seeds }: AblationResult): string[][] {
  type Column = [header: string, text: (cell: CellResult) => string];
  const figure = (metric: MetricName): Column => [
    metric,
    ({ figures }) => withInterval(figures[ranking]?.[metric]),
  ];
  const change = (metric: MetricName): Column => [
    `Δ ${metric}`,
    ({ figures }) => withInterval(figures[ranking]?.[metric]?.difference, signed),
  ];
  const bySeed: Column = [
    'R@1 by seed',
    ({ figures }) => figures[ranking]?.['R@1']?.bySeed.map(percent).join(', ') ?? NONE,
  ];
  const sources =
    ranking === 'model' ? new Set(cells.flatMap(({ published }) => Object.keys(published))) : [];
  const columns: Column[] = [
    [
      'cell',
      ({ name, runs }) => (runs.length === seeds ? name : `${name} (${runs.length} of ${seeds} runs)`),
    ],
    ['labels', ({ labels }) => (labels ? 'yes' : 'no')],
    figure('R@1'),
    change('R@1'),
    ...(seeds > 1 ? [bySeed] : []),
    ...Array.from(sources, (source): Column => [
      `published R@1, ${source}`,
      ({ published }) => new Map(Object.entries(published)).get(source)?.toFixed(2) ?? NONE,
    ]),
    figure('R@10'),
    figure('MRR@10'),
    change('MRR@10'),
    ...(depth === 100 ? [figure('MRR@100')] : []),
    ...(['steps', 'examples', 'seconds'] as const).map((key): Column => [
      key,
      (cell) => meanOfRuns(cell, key),
    ]),
  ];
  return [columns.map(([header]) => header), ...cells.map((cell) => columns.map(([, text]) => text(cell)))];
}

export function sectionsOf(result: AblationResult): Section[] {
  return result.groups.flatMap(({ name, cells }) =>
    result.rankings.map((ranking) => ({
      heading: `${name}: ${RANKING_NAMES[ranking]}`,
      ranking,
      cells,
      rows: rowsOf(cells, ranking, result),
    })),
  );
}

export function captionOf({ data, queries, depth, seeds }: AblationResult): string {
  return [
    `Data: ${data}, ${queries} queries, ranked to depth ${depth}. Seeds per cell: ${seeds}.`,
    "Figures are in percent. Brackets hold 95% bootstrap intervals over queries, after averaging each query's score over the seeds, so they leave out how much training varies.",
    "Δ is the difference from the group's first cell, paired by query. Steps, examples and seconds are those of training, per run.",
  ].join(' ');
}
