// What int8 weights cost a trained model: it is saved again in float32, with no learning, and both are scored.
import { cpSync } from 'node:fs';
import { pairedDifference } from '../../dist/core/evaluation/bootstrap.js';
import { mean } from '../../dist/core/evaluation/metrics.js';
import { printReport, readArguments, scratchFolder, THREADS, withEngine } from './support.js';

const { folders, flags } = readArguments('npm run bench:quantisation -- DATA --index TRAINED [flags]', {
  index: ['', 'A trained index of DATA in the default preset. It is left as it is.'],
  threads: THREADS,
});
const STILL = { learningRate: 1e-30, embeddingLearningRate: 0, edgeLearningRate: 0 };

async function scoresIn(precision) {
  const index = scratchFolder();
  cpSync(flags.index, index, { recursive: true });
  const settings = { model: { precision }, training: STILL };
  return withEngine({ index, settings, threads: flags.threads }, async (engine) => {
    await engine.train({ steps: 1 });
    return engine.evaluate(folders[0], { depth: 10, keepScores: true, rankings: ['model', 'both'] });
  });
}

const [int8, float32] = [await scoresIn('int8'), await scoresIn('float32')];
const results = Object.keys(int8).map((ranking) => {
  const [a, b] = [int8, float32].map((evaluation) => evaluation[ranking].scores['MRR@10']);
  return { ranking, int8: mean(a), float32: mean(b), difference: pairedDifference(a, b) };
});
const fixed = (value) => value.toFixed(4);
const cells = ({ ranking, int8, float32, difference }) => [
  ranking,
  fixed(int8),
  fixed(float32),
  `${fixed(difference.mean)} (${difference.interval.map(fixed).join(' to ')})`,
];
printReport(['MRR@10', 'int8', 'float32', 'difference'], results.map(cells), results, flags.threads);
