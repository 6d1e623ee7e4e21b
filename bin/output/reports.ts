import type { Evaluation, IndexResult, PluginChoice, RankingReport, Status } from '../../index.js';
import { STAGES } from '../options/settings.js';
import { count, size, table } from './format.js';

const METRICS = ['R@1', 'R@10', 'MRR@10', 'MRR@100', 'nDCG@10'] as const;

export function indexLines(result: IndexResult, dryRun = false): string[] {
  const { added, updated, removed, unchanged, skipped, labels } = result;
  const changes = `${added} added, ${updated} updated, ${removed} removed, ${unchanged} unchanged, ${skipped} skipped.`;
  return [
    dryRun ? `Dry run, nothing changed: ${changes}` : `Documents: ${changes}`,
    ...(labels
      ? [`Labels: ${labels.added} added, ${labels.unknown} skipped for naming no known document.`]
      : []),
  ];
}

export function evaluationLines(evaluation: Evaluation): string[] {
  const rowsOf = (ranking: string, report: RankingReport): string[][] => {
    const row = (part: 'all' | 'seen' | 'unseen'): string[] => [
      ranking,
      part,
      String(report[part].queries),
      ...METRICS.map((metric) => (report[part].queries > 0 ? report[part][metric]!.toFixed(4) : '-')),
    ];
    const intervals = METRICS.map((metric) =>
      report.intervals[metric]!.map((end) => end.toFixed(3)).join('–'),
    );
    return [row('all'), ['', '95% interval', '', ...intervals], row('seen'), row('unseen')];
  };
  return table([
    ['ranking', 'queries', 'n', ...METRICS],
    ...Object.entries(evaluation).flatMap(([ranking, report]) => rowsOf(ranking, report)),
  ]);
}

export function statusLines(status: Status): string[] {
  const { settings, training } = status;
  const choice = (plugin: PluginChoice | null): string => plugin?.name ?? 'none';
  return table([
    ['documents', `${status.documents} (${status.untrained} untrained)`],
    ['passages', String(status.passages)],
    ['labels', String(status.labels)],
    ['size', `${size(status.bytes)}, format ${status.formatVersion}`],
    ...status.sources.map(({ name, path, documents }) => [
      'source',
      `${name ? `${name}=` : ''}${path} (${count(documents, 'document')})`,
    ]),
    ['preset', settings.preset],
    ['backbone', settings.backbone],
    ...STAGES.map((stage) => [stage, choice(settings[stage])]),
    ['guides', settings.guides.map(choice).join(', ') || 'none'],
    ...(training ? trainingRows(training) : [['training', 'not started']]),
  ]);
}

function trainingRows({
  step,
  steps,
  examples,
  curve,
  weights,
}: NonNullable<Status['training']>): string[][] {
  const loss = curve.at(-1)?.[1];
  const state = `step ${step} of ${steps}${step < steps ? ' (unfinished)' : ''}`;
  const shares = Object.entries({ ...weights.guides, model: weights.model })
    .map(([name, weight]) => `${name} ${weight.toFixed(3)}`)
    .join(', ');
  const fitted =
    weights.fittedOn > 0 ? `fitted on ${count(weights.fittedOn, 'query', 'queries')}` : 'defaults';
  return [
    ['training', `${state}, ${count(examples, 'example')} in all${loss ? `, loss ${loss.toFixed(3)}` : ''}`],
    ['weights', `${shares} (${fitted})`],
  ];
}
