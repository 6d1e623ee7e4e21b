// Trains on each set and scores its test queries under the three rankings, beside the peers. Runs that share --out
// merge into one table, so they can go side by side. Use a new --out whenever the engine changes.
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { readLabels } from '../../dist/core/corpus/labels.js';
import { readJudgedQueries } from '../../dist/core/corpus/queries.js';
import { peerScores } from './quality/peers.js';
import { RANKINGS, rowsOf } from './quality/table.js';
import * as bench from './support.js';

const { folders, flags } = bench.readArguments('npm run bench:quality -- DATA... [flags]', {
  seconds: ['600', 'Training budgets, separated by commas.'],
  labels: ['yes,no', "Whether to train on the set's train split."],
  untrained: [0, 'The share of the documents that are added only after training.'],
  'no-peers': [false, 'Leave out the peers, which need GNU time and peers/requirements.txt.'],
  python: ['python3', "The peers' Python."],
  dtype: ['auto', "PyTorch's: float32, bfloat16, or auto for the faster in a short trial."],
  out: ['', 'Keeps results and indexes, for other processes and later runs.'],
  threads: bench.THREADS,
});
const out = flags.out ? resolve(flags.out) : bench.scratchFolder();
const using = (index, use) => bench.withEngine({ index, threads: flags.threads }, use);

const remembered = (name, make) => bench.remembered(join(out, name), make);

function lateDocuments(data) {
  const place = (id) => createHash('sha256').update(id).digest().readUInt32BE() / 2 ** 32;
  return bench.readCorpus(data).flatMap(({ id }) => (place(id) < flags.untrained ? id : []));
}

async function run(index, data, labels, budgetSeconds) {
  const ingested = `${basename(data)}-ingested`;
  await remembered(ingested, (folder) => using(folder, (engine) => engine.index([data])));
  rmSync(index, { recursive: true, force: true });
  cpSync(join(out, ingested), index, { recursive: true });
  return using(index, async (engine) => {
    if (labels === 'yes') await engine.addLabels([data]);
    if (flags.untrained > 0) await engine.remove(lateDocuments(data));
    const { examples } = await engine.train({ budgetSeconds, seed: 0 });
    await engine.index([data]);
    const { weights } = (await engine.status()).training;
    const evaluation = await engine.evaluate(data, { depth: 10, keepScores: true });
    const scores = RANKINGS.map((ranking) => [ranking, evaluation[ranking].scores['MRR@10']]);
    return { examples, weights, scores: Object.fromEntries(scores) };
  });
}

/** Whether each test query asks for a document that has a label. */
async function seenQueries(data, labels) {
  const labelled = new Set(labels === 'yes' ? (await readLabels(data)).map(({ document }) => document) : []);
  const queries = await readJudgedQueries(data);
  return queries.map(({ grades }) => [...grades].some(([id, grade]) => grade > 0 && labelled.has(id)));
}

mkdirSync(out, { recursive: true });
const [rows, results] = [[], []];
let peers = [];
for (const seconds of flags.seconds.split(',').map(Number)) {
  for (const labels of bench.chosen(flags.labels, ['yes', 'no'])) {
    const runs = [];
    for (const data of folders) {
      const set = basename(data);
      const theirs = flags['no-peers'] ? {} : await remembered(`${set}-peers`, () => peerScores(data, flags));
      const name = [set, labels, seconds, flags.untrained].join('-');
      const { scores, ...facts } = await remembered(name, (index) => run(index, data, labels, seconds));
      peers = Object.keys(theirs);
      runs.push({ set, scores: { ...scores, ...theirs }, seen: await seenQueries(data, labels) });
      results.push({ set, labels, seconds, ...facts });
      console.error(`Done: ${name}`);
    }
    rows.push(...rowsOf(runs, peers).map((row) => [seconds, labels, ...row]));
  }
}
const header = ['seconds', 'labels', 'queries', 'count', ...RANKINGS, 'both minus guides', ...peers];
bench.printReport(header, rows, results, flags.threads);
