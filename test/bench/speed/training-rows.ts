import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readJudgedQueries } from '../../../dist/core/corpus/queries.js';
import { withEngine } from '../support.js';
import { compare, PER_SECOND, SECONDS } from './compare.js';
import type { Workload } from './workload.js';

/** Trains the paper's model, loss and optimizer, on passages and queries that need no LLM. */
export function paperTraining(load: Workload, precision = 'float32', steps = load.flags['paper-steps']) {
  return load.once(`paper ${precision}`, async () => {
    const settings = {
      preset: 'paper',
      backbone: await load.backbone(),
      segmentation: 'structural',
      generator: 'spans',
      filter: null,
      model: { precision },
      training: { batchSize: load.flags['paper-batch'] },
    };
    const [index, { data }] = [load.newFolder(), load];
    return { index, steps, ours: await load.ours('train', { index, data, labels: [data], settings, steps }) };
  });
}

/** Trains in `transformers` on that many batches of the same examples. */
async function peerTraining(load: Workload, batches, job) {
  const { index, ours } = await paperTraining(load);
  const examples = join(load.newFolder(), 'examples.jsonl');
  await withEngine({ index }, (engine) => engine.export({ examples, steps: batches }));
  const model = await load.modelOf(index);
  const config = JSON.parse(readFileSync(join(model.model, 'config.json'), 'utf8'));
  const outputScale = config.tie_word_embeddings === false ? 1 : config.d_model ** -0.5;
  return load.peer('transformers_train', {
    ...model,
    examples,
    outputScale,
    training: ours.settings.training,
    ...job,
  });
}

/** Trains on, and gives the speed that `train` reports. Its first step counts too. */
async function commandTraining(load: Workload, index, steps) {
  const run = await load.command('train', '--index', index, '--steps', steps);
  return { ...run, perSecond: run.examples / run.seconds };
}

/** Indexes and trains afresh with ever more steps, until the model alone is good enough. */
async function oursToGoal(load: Workload, settings) {
  const { data, flags } = load;
  const config = load.newFile('config.json', JSON.stringify(settings));
  for (let steps = flags['goal-steps']; ; steps = 2 * steps) {
    const index = load.newFolder();
    const run = await load.command(
      'index',
      data,
      '--index',
      index,
      '--steps',
      steps,
      '--labels',
      data,
      '--config',
      config,
      '--seed',
      0,
    );
    const { model } = await withEngine({ index }, (engine) =>
      engine.evaluate(data, { depth: 10, rankings: ['model'] }),
    );
    const [seconds, reached] = [run.wallMs / 1000, model.all['MRR@10']];
    if (seconds > flags['goal-limit']) throw new Error(`MRR@10 is ${reached} after ${seconds} s.`);
    if (reached < flags.goal) continue;
    const library = await load.ours('train', {
      index: load.newFolder(),
      data,
      labels: [data],
      settings,
      steps: steps - 1,
    });
    const runs = { library: { ...library, seconds: library.wallMs / 1000 }, command: { ...run, seconds } };
    return { runs, note: `${reached.toFixed(3)} after ${steps} steps` };
  }
}

export const TRAINING_ROWS = {
  async *train(load: Workload) {
    const { data, flags } = load;
    if (!flags.prototype) return console.error('Left out: the train row needs --prototype.');
    const [backbone, steps, index] = [await load.backbone(), flags.steps, load.newFolder()];
    const settings = { backbone, guides: ['bm25'] };
    const library = await load.ours('train', { index, data, labels: [data], settings, steps });
    const ours = { library, command: await commandTraining(load, index, steps) };
    const job = { data, steps, script: resolve(flags.prototype), batch: library.settings.training.batchSize };
    const peer = await load.peer('prototype_train', { ...job, model: await load.folderOf(backbone) });
    yield* compare('examples a second, `default` preset', PER_SECOND, ours, 'PyTorch prototype', peer, 1.5);
  },

  async *goal(load: Workload) {
    const { goal, 'goal-limit': limitSeconds } = load.flags;
    const { ids } = await load.modelOf((await paperTraining(load)).index);
    const judged = await readJudgedQueries(load.data);
    const relevant = judged.map(({ grades }) =>
      [...ids.keys()].filter((owner) => grades.get(ids[owner]) > 0),
    );
    const job = { goal, limitSeconds, beams: 10, queries: judged.map(({ text }) => text), relevant };
    // More batches than it can take in the time.
    const peer = await peerTraining(load, 2 * limitSeconds, job);
    for (const termWeights of [true, false]) {
      const { runs, note } = await oursToGoal(load, {
        backbone: await load.backbone(),
        guides: [],
        model: { termWeights },
      });
      const work = `time to MRR@10 ${goal}, ${termWeights ? 'model alone' : 'without term weights'} (${note})`;
      yield* compare(work, SECONDS, runs, 'transformers', peer, 5);
    }
  },

  async *'paper-train'(load: Workload) {
    const { index, steps, ours: library } = await paperTraining(load);
    const ours = { library, command: await commandTraining(load, index, steps) };
    const work = `examples a second, \`paper\` loss, batch ${library.settings.training.batchSize}`;
    yield* compare(work, PER_SECOND, ours, 'transformers', await peerTraining(load, steps + 2, { steps }), 2);
  },
};
