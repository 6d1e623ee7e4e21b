import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readJudgedQueries } from '../../../dist/core/corpus/queries.js';
import { embedderOption } from '../../../dist/plugins/text/embedding.js';
import { passageInContext } from '../../../dist/plugins/text/passages.js';
import { median, withEngine } from '../support.js';
import type { Workload } from './workload.js';

/** How a row reads its figure from a run, and which way is faster. */
const MEDIAN_MS = { unit: 'ms', read: ({ ms }) => median(ms), isRate: false };
const SECONDS = { unit: 's', read: ({ seconds }) => seconds, isRate: false };
const PER_SECOND = { unit: '/s', read: ({ perSecond }) => perSecond, isRate: true };

function compare(work, { unit, read, isRate }, ours, peerName, peer, target) {
  const side = (run) => ({ value: read(run), megabytes: run.megabytes });
  const ratio = isRate ? read(ours) / read(peer) : read(peer) / read(ours);
  const name = `${peerName} (${peer.setting})`;
  return { work, unit, ours: side(ours), peer: { name, ...side(peer) }, ratio, target };
}

async function beamPeers(load: Workload, index, job) {
  const both = { ...(await load.modelOf(index)), ...job };
  return {
    [`transformers, constrained beam ${job.beams}`]: await load.peer('transformers_query', both),
    [`CTranslate2, beam ${job.beams}`]: await load.ctranslate2(both),
  };
}

const passagesOf = (documents) =>
  documents.flatMap((document) => document.passages.map((passage) => passageInContext(document, passage)));

/** Trains the paper's model, loss and optimizer, on passages and queries that need no LLM. */
function paperTraining(load: Workload, precision = 'float32', steps = load.flags['paper-steps']) {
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

/** Runs `index` afresh with ever more steps, until the model alone is good enough. */
async function oursToGoal(load: Workload) {
  const { data, flags } = load;
  const config = load.newFile('config.json', JSON.stringify({ backbone: await load.backbone(), guides: [] }));
  const fixed = ['--labels', data, '--config', config, '--seed', 0];
  for (let steps = flags['goal-steps']; ; steps = Math.ceil(1.5 * steps)) {
    const index = load.newFolder();
    const run = await load.command('index', data, '--index', index, '--steps', steps, ...fixed);
    const { model } = await withEngine({ index }, (engine) =>
      engine.evaluate(data, { depth: 10, rankings: ['model'] }),
    );
    const [seconds, reached] = [run.wallMs / 1000, model.all['MRR@10']];
    if (reached >= flags.goal) return { ...run, seconds, reached };
    if (seconds > flags['goal-limit']) throw new Error(`MRR@10 is ${reached} after ${seconds} s.`);
  }
}

export const ROWS: Record<string, (load: Workload) => AsyncIterable<any>> = {
  async *warm(load) {
    const index = await load.trainedIndex();
    const queries = await load.queries(load.flags.queries);
    const ours = await load.ours('warm', { index, queries, k: 10 });
    const targets = [20, 10];
    for (const [name, peer] of Object.entries(await beamPeers(load, index, { queries, beams: 10 })))
      yield compare('warm top-10 query, median', MEDIAN_MS, ours, name, peer, targets.shift());
  },

  async *batch(load) {
    const index = await load.trainedIndex();
    const queries = await load.queries(load.flags['batch-queries']);
    const lines = queries.map((text, id) => `${JSON.stringify({ _id: `${id}`, text })}\n`);
    const file = load.newFile('queries.jsonl', lines.join(''));
    const command = await load.command('query', '--queries', file, '--index', index);
    const ours = {
      '`query --queries`, start-up included': {
        ...command,
        perSecond: (1000 * queries.length) / command.wallMs,
      },
      '`searchMany`, warm': await load.ours('batch', { index, queries, k: 10 }),
    };
    const job = {
      queries: queries.slice(0, load.flags['peer-queries']),
      beams: 10,
      batch: load.flags['peer-batch'],
    };
    for (const [name, peer] of Object.entries(await beamPeers(load, index, job))) {
      for (const [work, run] of Object.entries(ours))
        yield compare(`queries a second, ${work}`, PER_SECOND, run, `${name}, warm`, peer, 10);
    }
  },

  async *cold(load) {
    const index = await load.trainedIndex();
    // A trial would count as start-up, so the peer gets the dtype that its weights are stored in.
    const job = { ...(await load.modelOf(index)), beams: 10, once: true, dtype: 'float32' };
    const [ours, peer] = [[], []];
    for (const query of await load.queries(load.flags['cold-runs'])) {
      ours.push(await load.command('query', query, '--index', index));
      peer.push(await load.peer('transformers_query', { ...job, queries: [query] }));
    }
    const pooled = (runs) => ({ ...runs.at(-1), ms: runs.map(({ wallMs }) => wallMs) });
    yield compare(
      'cold query, whole process, median',
      MEDIAN_MS,
      pooled(ours),
      'transformers',
      pooled(peer),
      4,
    );
  },

  async *ingest(load) {
    const documents = await load.documents();
    const model = await load.folderOf(embedderOption.default);
    const ours = await load.ours('ingest', { index: load.newFolder(), data: load.data });
    const texts = documents.map(({ title, text }) => `${title} ${text}`);
    const peer = await load.peer('ingest', { model, documents: texts, passages: passagesOf(documents) });
    yield compare(
      'ingest without training, after imports',
      SECONDS,
      ours,
      'sentence-transformers and bm25s',
      peer,
      1.5,
    );
  },

  async *train(load) {
    const { data, flags } = load;
    if (!flags.prototype) return console.error('Left out: the train row needs --prototype.');
    const [backbone, steps] = [await load.backbone(), flags.steps];
    const settings = { backbone, guides: ['bm25'] };
    const ours = await load.ours('train', { index: load.newFolder(), data, labels: [data], settings, steps });
    const job = { data, steps, script: resolve(flags.prototype), batch: ours.settings.training.batchSize };
    const peer = await load.peer('prototype_train', { ...job, model: await load.folderOf(backbone) });
    yield compare('examples a second, `default` preset', PER_SECOND, ours, 'PyTorch prototype', peer, 1.5);
  },

  async *goal(load) {
    const { goal, 'goal-limit': limitSeconds } = load.flags;
    const ours = await oursToGoal(load);
    const { ids } = await load.modelOf((await paperTraining(load)).index);
    const judged = await readJudgedQueries(load.data);
    const relevant = judged.map(({ grades }) =>
      [...ids.keys()].filter((owner) => grades.get(ids[owner]) > 0),
    );
    const job = { goal, limitSeconds, beams: 10, queries: judged.map(({ text }) => text), relevant };
    // More batches than it can take in the time.
    const peer = await peerTraining(load, 2 * limitSeconds, job);
    const work = `time to MRR@10 ${goal}, model alone (ours reached ${ours.reached.toFixed(3)})`;
    yield compare(work, SECONDS, ours, 'transformers', peer, 5);
  },

  async *'paper-train'(load) {
    const { steps, ours } = await paperTraining(load);
    const work = `examples a second, \`paper\` loss, batch ${ours.settings.training.batchSize}`;
    yield compare(work, PER_SECOND, ours, 'transformers', await peerTraining(load, steps + 2, { steps }), 2);
  },

  async *'paper-query'(load) {
    const indexes = {
      float32: (await paperTraining(load)).index,
      int8: (await paperTraining(load, 'int8', 1)).index,
    };
    const queries = await load.queries(load.flags['paper-queries']);
    for (const beams of load.flags['paper-beams'].split(',').map(Number)) {
      const [[name, peer]] = Object.entries(await beamPeers(load, indexes.float32, { queries, beams })).sort(
        ([, a], [, b]) => median(a.ms) - median(b.ms),
      );
      for (const [precision, index] of Object.entries(indexes)) {
        const ours = await load.ours('warm', { index, queries, k: beams });
        yield compare(
          `warm query, \`paper\` preset in ${precision}, beam ${beams}, median`,
          MEDIAN_MS,
          ours,
          name,
          peer,
          2,
        );
      }
    }
  },

  async *generation(load) {
    const passages = passagesOf(await load.documents());
    const stride = Math.ceil(passages.length / load.flags.passages);
    const prompts = passages
      .filter((_, at) => at % stride === 0)
      .map((text) => `Write a question about this: ${text}`);
    const model = load.flags['generator-model'] || (await load.backbone());
    const job = { prompts, samples: load.flags.samples, topK: 10, maxTokens: 24, maxQueryTokens: 512 };
    const ours = await load.ours('generate', { ...job, model });
    const peer = await load.ctranslate2({ ...job, model: await load.folderOf(model) });
    yield compare(
      `passages a second, ${job.samples} sampled queries each`,
      PER_SECOND,
      ours,
      'CTranslate2',
      peer,
      1.5,
    );
  },
};
