import { jsonLines } from '../../support/cli.js';
import { median } from '../support.js';
import { compare, MEDIAN_MS, PER_SECOND } from './compare.js';
import { paperTraining } from './training-rows.js';
import type { Workload } from './workload.js';

async function beamPeers(load: Workload, index, job) {
  const both = { ...(await load.modelOf(index)), ...job };
  return {
    [`transformers, constrained beam ${job.beams}`]: await load.peer('transformers_query', both),
    [`CTranslate2, beam ${job.beams}`]: await load.ctranslate2(both),
  };
}

/** The command stays warm only as a server. */
async function oursWarm(load: Workload, index, queries, k) {
  return {
    library: await load.ours('warm', { index, queries, k }),
    serve: await load.served(index, queries, k),
  };
}

export const QUERY_ROWS = {
  async *warm(load: Workload) {
    const index = await load.trainedIndex();
    const queries = await load.queries(load.flags.queries);
    const ours = await oursWarm(load, index, queries, 10);
    const targets = [20, 10];
    for (const [name, peer] of Object.entries(await beamPeers(load, index, { queries, beams: 10 })))
      yield* compare('warm top-10 query, median', MEDIAN_MS, ours, name, peer, targets.shift());
  },

  async *batch(load: Workload) {
    const index = await load.trainedIndex();
    const queries = await load.queries(load.flags['batch-queries']);
    const file = load.newFile(
      'queries.jsonl',
      jsonLines(queries.map((text, id) => ({ _id: `${id}`, text }))),
    );
    const command = await load.command('query', '--queries', file, '--index', index);
    const ours = {
      library: await load.ours('batch', { index, queries, k: 10 }),
      command: { ...command, perSecond: (1000 * queries.length) / command.wallMs },
    };
    const job = {
      queries: queries.slice(0, load.flags['peer-queries']),
      beams: 10,
      batch: load.flags['peer-batch'],
    };
    for (const [name, peer] of Object.entries(await beamPeers(load, index, job)))
      yield* compare('queries a second', PER_SECOND, ours, `${name}, batched`, peer, 10);
  },

  async *cold(load: Workload) {
    const index = await load.trainedIndex();
    // A trial would count as start-up, so the peer gets the dtype that its weights are stored in.
    const job = { ...(await load.modelOf(index)), beams: 10, once: true, dtype: 'float32' };
    const [library, command, peer] = [[], [], []];
    for (const query of await load.queries(load.flags['cold-runs'])) {
      library.push(await load.ours('once', { index, queries: [query] }));
      command.push(await load.command('query', query, '--index', index));
      peer.push(await load.peer('transformers_query', { ...job, queries: [query] }));
    }
    const pooled = (runs) => ({ ...runs.at(-1), ms: runs.map(({ wallMs }) => wallMs) });
    const ours = { library: pooled(library), command: pooled(command) };
    yield* compare('cold query, whole process, median', MEDIAN_MS, ours, 'transformers', pooled(peer), 4);
  },

  async *'paper-query'(load: Workload) {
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
        const work = `warm query, \`paper\` preset in ${precision}, beam ${beams}, median`;
        yield* compare(work, MEDIAN_MS, await oursWarm(load, index, queries, beams), name, peer, 2);
      }
    }
  },
};
