// Times the engine and its peers on one CPU, with the same threads, backbone and data. It needs GNU time, and
// a Python with peers/requirements.txt. Each side runs in a process of its own, one after the other.
import { QUERY_ROWS } from './speed/query-rows.js';
import { TEXT_ROWS } from './speed/text-rows.js';
import { TRAINING_ROWS } from './speed/training-rows.js';
import { Workload } from './speed/workload.js';
import { chosen, figure, printReport, readArguments, THREADS, verdict } from './support.js';

const ROWS = { ...QUERY_ROWS, ...TEXT_ROWS, ...TRAINING_ROWS };

const { folders, flags } = readArguments('npm run bench -- DATA [flags], where DATA is a BEIR folder', {
  rows: [Object.keys(ROWS).join(','), 'The rows to run.'],
  index: ['', 'A trained index of DATA in the default preset. Its backbone is used throughout.'],
  'index-steps': [50, 'Without --index, one is trained for this many steps.'],
  backbone: ['google/flan-t5-small', 'Without --index, the T5 model.'],
  threads: THREADS,
  python: ['python3', "The peers' Python."],
  dtype: ['auto', "PyTorch's: float32, bfloat16, or auto for the faster in a short trial."],
  prototype: ['', "train: the path of the PyTorch prototype's train.py."],
  queries: [30, 'warm: queries on each side.'],
  'batch-queries': [300, 'batch: our queries.'],
  'peer-queries': [32, 'batch: how many of them the peers answer.'],
  'peer-batch': [16, "batch: the peers' batch size."],
  'cold-runs': [3, 'cold: processes on each side.'],
  steps: [16, 'train: timed steps, best a multiple of 8.'],
  goal: [0.6, 'goal: the MRR@10 to reach.'],
  'goal-steps': [10, 'goal: our first try. Each next one is twice as long.'],
  'goal-limit': [1800, 'goal: the seconds after which the peer is stopped.'],
  'paper-steps': [3, 'paper-train: timed steps.'],
  'paper-batch': [16, 'paper-train: examples in a step.'],
  'paper-queries': [10, 'paper-query: queries on each side.'],
  'paper-beams': ['10,100', 'paper-query: beam widths, from 10.'],
  passages: [64, 'generation: the most passages.'],
  samples: [4, 'generation: queries for each passage.'],
  'generator-model': ['', 'generation: a T5 other than the backbone.'],
});

const cells = ({ work, through, unit, ours, peer, ratio, target }) => [
  work,
  through,
  `${figure(ours.value)} ${unit}`,
  peer.name,
  `${figure(peer.value)} ${unit}`,
  `${figure(ratio)}x`,
  `${target}x, ${verdict(ratio >= target)}`,
  `${ours.megabytes.toFixed(0)}; ${peer.megabytes.toFixed(0)}`,
];

const load = new Workload(folders[0], flags);
const results = [];
for (const row of chosen(flags.rows, Object.keys(ROWS))) {
  try {
    for await (const result of ROWS[row](load)) {
      results.push({ row, ...result });
      console.error(cells(result).join(' | '));
    }
  } catch (error) {
    console.error(`The ${row} row failed: ${error.message}`);
    process.exitCode = 1;
  }
}
const header = ['work', 'through', 'ours', 'peer', "peer's", 'ratio', 'target', 'peak MB: ours; peer'];
printReport(header, results.map(cells), results, flags.threads);
