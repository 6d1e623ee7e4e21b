// Trains on each set and scores its test queries under the three rankings. Runs that share --out merge into
// one table, so they can go side by side. Use a new --out whenever the engine changes.
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { pairedDifference } from '../../dist/core/evaluation/bootstrap.js';
import { mean } from '../../dist/core/evaluation/metrics.js';
import * as bench from './support.js';

const RANKINGS = ['model', 'guides', 'both'];

const { folders, flags } = bench.readArguments('npm run bench:quality -- DATA... [flags]', {
  seconds: ['600', 'Training budgets, separated by commas.'],
  labels: ['yes,no', "Whether to train on the set's train split."],
  out: ['', 'Keeps results, for other processes and later runs.'],
  threads: bench.THREADS,
});
const out = flags.out ? resolve(flags.out) : bench.scratchFolder();
const work = bench.scratchFolder();
const using = (index, use) => bench.withEngine({ index, threads: flags.threads }, use);

async function run(data, labels, budgetSeconds) {
  const [ingested, index] = [join(work, basename(data)), join(work, 'trained')];
  await using(ingested, (engine) => engine.index([data]));
  cpSync(ingested, index, { recursive: true });
  const result = await using(index, async (engine) => {
    const { examples } = await engine.train({
      budgetSeconds,
      seed: 0,
      labels: labels === 'yes' ? [data] : undefined,
    });
    const { weights } = (await engine.status()).training;
    return { examples, weights, ...(await engine.evaluate(data, { depth: 10, keepScores: true })) };
  });
  rmSync(index, { recursive: true });
  return result;
}

async function remembered(data, labels, seconds) {
  const file = join(out, `${basename(data)}-${labels}-${seconds}.json`);
  if (!existsSync(file)) writeFileSync(file, JSON.stringify(await run(data, labels, seconds)));
  return JSON.parse(readFileSync(file, 'utf8'));
}

const fixed = (value) => value.toFixed(3);
const withInterval = (value, interval) => `${fixed(value)} (${interval.map(fixed).join(' to ')})`;

function cells(result) {
  const scores = (ranking) => result[ranking].scores['MRR@10'];
  const gain = pairedDifference(scores('both'), scores('guides'));
  const part = (name) =>
    result.both[name].queries > 0
      ? RANKINGS.map((ranking) => fixed(result[ranking][name]['MRR@10'])).join(' / ')
      : '';
  return [
    result.examples,
    ...RANKINGS.map((ranking) => withInterval(mean(scores(ranking)), result[ranking].intervals['MRR@10'])),
    withInterval(gain.mean, gain.interval),
    part('seen'),
    part('unseen'),
  ];
}

mkdirSync(out, { recursive: true });
const [rows, results] = [[], []];
for (const seconds of flags.seconds.split(',').map(Number)) {
  for (const labels of bench.chosen(flags.labels, ['yes', 'no'])) {
    for (const data of folders) {
      const result = await remembered(data, labels, seconds);
      results.push({ set: basename(data), labels, seconds, weights: result.weights });
      rows.push([basename(data), labels, seconds, ...cells(result)]);
      console.error(rows.at(-1).join(' | '));
    }
  }
}
const header = ['set', 'labels', 'seconds', 'examples', ...RANKINGS, 'both minus guides', 'seen', 'unseen'];
bench.printReport(header, rows, results, flags.threads);
