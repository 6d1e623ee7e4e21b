// Does a model that is updated rank as well as one trained on everything from scratch? A fifth of each set is
// held back and added later, at once or bit by bit. Arms that share --out merge into one table, so
//   --arms scratch --threads 1 --out DIR    and    --arms one,many --threads 1 --out DIR
// can run side by side. Use a new --out whenever the engine or another flag changes.
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { readLabels } from '../../dist/core/corpus/labels.js';
import { readJudgedQueries } from '../../dist/core/corpus/queries.js';
import { mean, scoreQuery } from '../../dist/core/evaluation/metrics.js';
import * as bench from './support.js';

const ARMS = {
  scratch: 'from scratch',
  base: 'before the update',
  one: 'one update',
  many: 'small updates',
  auto: 'small updates of default length',
};
const TOLERANCE = { old: 0.03, new: 0.05, size: 1.5 };

const { folders, flags } = bench.readArguments('npm run bench:updates -- DATA... [flags]', {
  arms: [
    'scratch,one,many,auto',
    'The arms to run, or "" to print only. base is the model that updates start from.',
  ],
  out: ['', 'Keeps results and the base model, for other processes and later runs.'],
  steps: [300, 'Steps from scratch, and on the four fifths.'],
  'update-steps': [0, 'Steps over all of the updates. A third of --steps unless given.'],
  updates: [20, 'How many small updates.'],
  split: ['test', 'The queries to score. With --no-labels, train serves for validation.'],
  'no-labels': [false, 'Train on no labelled queries.'],
  'no-guides': [false, 'Index without guides. The model alone is the same, but folders are smaller.'],
  queries: [0, 'The most queries of a set to score. All unless given.'],
  settings: ['{}', 'Other engine settings, as JSON.'],
  backbone: ['google/flan-t5-small', 'The T5 model.'],
  seed: [0, 'Seeds training.'],
  threads: bench.THREADS,
});
if (flags.split === 'train' && !flags['no-labels']) throw new Error('--split train needs --no-labels.');

const out = flags.out ? resolve(flags.out) : bench.scratchFolder();
const work = bench.scratchFolder();
const updateSteps = flags['update-steps'] || Math.max(1, Math.floor(flags.steps / 3));
const settings = {
  backbone: flags.backbone,
  ...(flags['no-guides'] && { guides: [] }),
  ...JSON.parse(flags.settings),
};
const isMany = (arm) => arm === 'many' || arm === 'auto';
const using = (index, use) => bench.withEngine({ index, settings, threads: flags.threads }, use);
const resultFile = (data, arm) => join(out, `${basename(data)}-${arm}.json`);

/** Makes an index once. It gets its name only when whole, so another process never copies half of one. */
async function indexOnce(name, make) {
  const index = join(out, name);
  if (existsSync(index)) return index;
  const partial = `${index}.${process.pid}`;
  await make(partial);
  if (existsSync(index)) rmSync(partial, { recursive: true });
  else renameSync(partial, index);
  return index;
}

class DataSet {
  readonly fresh;
  readonly old;

  constructor(
    readonly data,
    readonly labels,
  ) {
    const hash = ({ id }) => createHash('sha256').update(id).digest('hex');
    const shuffled = bench.readCorpus(data).sort((a, b) => (hash(a) < hash(b) ? -1 : 1));
    this.fresh = shuffled.splice(0, Math.ceil(shuffled.length / 5));
    this.old = shuffled;
  }

  /** A document's labels arrive with it. */
  async add(engine, documents) {
    const ids = new Set(documents.map(({ id }) => id));
    await engine.add(documents);
    const labels = this.labels.filter(({ document }) => ids.has(document));
    if (labels.length > 0) await engine.addLabels(labels);
  }

  ingested() {
    return indexOnce(`${basename(this.data)}-ingested`, (index) =>
      using(index, (engine) => this.add(engine, this.old)),
    );
  }

  base() {
    return indexOnce(`${basename(this.data)}-base`, async (index) => {
      cpSync(await this.ingested(), index, { recursive: true });
      await using(index, (engine) => engine.train({ steps: flags.steps, seed: flags.seed }));
    });
  }

  async run(arm) {
    const index = join(work, 'index');
    cpSync(await (arm === 'scratch' ? this.ingested() : this.base()), index, { recursive: true });
    const steps = { scratch: flags.steps, base: 0 }[arm] ?? updateSteps;
    const rounds = Math.min(isMany(arm) ? flags.updates : 1, this.fresh.length, steps);
    let taken = 0;
    const result = await using(index, async (engine) => {
      const { ms } = await bench.timed(async () => {
        for (let round = 0; round < rounds; round++) {
          const [from, to] = [round, round + 1].map((at) => (total) => Math.floor((total * at) / rounds));
          await this.add(engine, this.fresh.slice(from(this.fresh.length), to(this.fresh.length)));
          const length = arm === 'auto' ? undefined : to(steps) - from(steps);
          taken += (await engine.train({ steps: length, seed: flags.seed })).steps;
        }
      });
      return {
        steps: taken,
        rounds,
        seconds: ms / 1000,
        ranks: await this.score(engine),
        bytes: (await engine.status()).bytes,
      };
    });
    rmSync(index, { recursive: true });
    return result;
  }

  /** Each query's reciprocal rank. A query is new if any of its documents was held back. */
  private async score(engine) {
    const queries = (await readJudgedQueries(this.data, flags.split)).slice(0, flags.queries || undefined);
    const answers = await engine.searchMany(
      queries.map(({ text }) => text),
      { k: 10, ranking: 'model' },
    );
    const ranks = { old: [], new: [] };
    queries.forEach(({ grades }, at) => {
      const age = this.fresh.some(({ id }) => grades.get(id) > 0) ? 'new' : 'old';
      ranks[age].push(
        scoreQuery(
          answers[at].results.map(({ id }) => id),
          grades,
        )['MRR@10'],
      );
    });
    return ranks;
  }
}

/** An arm's results over some sets, if all of them are in. */
function pooled(sets, arm) {
  if (!sets.every((data) => existsSync(resultFile(data, arm)))) return undefined;
  const runs = sets.map((data) => JSON.parse(readFileSync(resultFile(data, arm), 'utf8')));
  const sum = (key) => runs.reduce((total, run) => total + run[key], 0);
  const ranks = (age) => runs.flatMap((run) => run.ranks[age]);
  const { steps, rounds } = runs[0];
  return {
    steps,
    rounds,
    seconds: sum('seconds'),
    bytes: sum('bytes'),
    old: ranks('old'),
    new: ranks('new'),
  };
}

/** The MRR@10, and the paired difference from scratch with its standard error. */
function scoreOf(ranks, fromScratch) {
  const score = { queries: ranks.length, mrr: mean(ranks) };
  if (!fromScratch || ranks.length < 2) return score;
  const gaps = ranks.map((rank, at) => rank - fromScratch[at]);
  const gap = mean(gaps);
  return { ...score, gap, error: Math.sqrt(mean(gaps.map((each) => (each - gap) ** 2)) / (gaps.length - 1)) };
}

function summaries(name, sets) {
  return Object.keys(ARMS).flatMap((arm) => {
    const run = pooled(sets, arm);
    if (!run) return [];
    const scratch = arm === 'one' || isMany(arm) ? pooled(sets, 'scratch') : undefined;
    const scores = { old: scoreOf(run.old, scratch?.old), new: scoreOf(run.new, scratch?.new) };
    return [{ set: name, arm, ...run, ...scores, sizeRatio: scratch && run.bytes / scratch.bytes }];
  });
}

function cells(row) {
  const score = (age) => {
    const { mrr, queries, gap, error } = row[age];
    const against =
      gap === undefined
        ? ''
        : `${gap.toFixed(3)} ± ${error.toFixed(3)}, ${bench.verdict(gap >= -TOLERANCE[age])}`;
    return [queries > 0 ? `${mrr.toFixed(3)} (${queries})` : '', against];
  };
  const ratio = row.sizeRatio
    ? ` (${row.sizeRatio.toFixed(2)}x, ${bench.verdict(row.sizeRatio <= TOLERANCE.size)})`
    : '';
  const arm = isMany(row.arm) ? `${row.rounds} ${ARMS[row.arm]}` : ARMS[row.arm];
  return [
    row.set,
    arm,
    row.steps,
    row.seconds.toFixed(0),
    ...score('old'),
    ...score('new'),
    bench.figure(row.bytes / 1e6) + ratio,
  ];
}

mkdirSync(out, { recursive: true });
for (const data of folders) {
  const set = new DataSet(data, flags['no-labels'] ? [] : await readLabels(data));
  for (const arm of bench.chosen(flags.arms, Object.keys(ARMS))) {
    writeFileSync(resultFile(data, arm), JSON.stringify(await set.run(arm)));
    console.error(cells(summaries(basename(data), [data]).find((row) => row.arm === arm)).join(' | '));
  }
}
const results = folders.flatMap((data) => summaries(basename(data), [data]));
if (folders.length > 1) results.push(...summaries('pooled', folders));
const header = [
  'set',
  'arm',
  'steps',
  'seconds',
  'old: MRR@10 (queries)',
  'against scratch',
  'new: MRR@10 (queries)',
  'against scratch',
  'MB',
];
bench.printReport(header, results.map(cells), results, flags.threads);
