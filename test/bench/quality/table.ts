import { bootstrapInterval, pairedDifference } from '../../../dist/core/evaluation/bootstrap.js';
import { mean } from '../../../dist/core/evaluation/metrics.js';

export const RANKINGS = ['model', 'guides', 'both'];

const fixed = (value) => value.toFixed(3).replace('-', '−');
const withInterval = (value, interval) => `${fixed(value)} (${interval.map(fixed).join(' to ')})`;
const gainOf = ({ both, guides }) => {
  const { mean, interval } = pairedDifference(both, guides);
  return withInterval(mean, interval);
};

/** Each ranking's scores, for the queries that `keeps` passes. */
function scoresOf(runs, keeps = (_run, _query) => true) {
  const kept = (scoresIn) => runs.flatMap((run) => scoresIn(run).filter((_, query) => keeps(run, query)));
  return Object.fromEntries(
    Object.keys(runs[0].scores).map((name) => [name, kept((run) => run.scores[name])]),
  );
}

function row(name, scores, peers) {
  const ours = RANKINGS.map((ranking) =>
    withInterval(mean(scores[ranking]), bootstrapInterval(scores[ranking])),
  );
  return [
    name,
    scores.both.length,
    ...ours,
    gainOf(scores),
    ...peers.map((peer) => fixed(mean(scores[peer]))),
  ];
}

/** The rows of runs that differ only in their set: each set and its parts, all unseen queries, and the sets' mean. */
export function rowsOf(runs, peers) {
  const isUnseen = (run, query) => !run.seen[query];
  const rows = runs.flatMap((run) => {
    const parts = { seen: (run, query) => run.seen[query], unseen: isUnseen };
    const isSplit = run.seen.includes(true) && run.seen.includes(false);
    return [
      row(run.set, scoresOf([run]), peers),
      ...Object.entries(isSplit ? parts : {}).map(([part, keeps]) =>
        row(`${run.set}, ${part}`, scoresOf([run], keeps), peers),
      ),
    ];
  });
  if (runs.length === 1) return rows;
  const overSets = (name) => mean(runs.map(({ scores }) => mean(scores[name])));
  return [
    ...rows,
    row('all unseen queries', scoresOf(runs, isUnseen), peers),
    [
      'mean of the sets',
      '',
      ...RANKINGS.map(overSets).map(fixed),
      fixed(overSets('both') - overSets('guides')),
      ...peers.map(overSets).map(fixed),
    ],
  ];
}
