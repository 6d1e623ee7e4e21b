// Times one job of the library, in a process of its own and with no TypeScript loader, as a user's would be.
import { readFileSync } from 'node:fs';
import { openEngine } from '../../../dist/index.js';

const job = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const { index, settings, threads, queries, k } = job;
const stepEnds = [];

async function milliseconds(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

const JOBS = {
  async warm(engine) {
    await engine.search(queries[0], { k });
    const ms = [];
    for (const query of queries) ms.push(await milliseconds(() => engine.search(query, { k })));
    return { ms };
  },

  async once(engine) {
    return engine.search(queries[0]);
  },

  async batch(engine) {
    await engine.search(queries[0], { k });
    return {
      perSecond: (1000 * queries.length) / (await milliseconds(() => engine.searchMany(queries, { k }))),
    };
  },

  async ingest(engine) {
    return { seconds: (await milliseconds(() => engine.index([job.data]))) / 1000 };
  },

  /** The first step is a warm-up. */
  async train(engine) {
    await engine.index([job.data], { labels: job.labels });
    const { steps, examples } = await engine.train({ steps: job.steps + 1, seed: 0 });
    const { settings } = await engine.status();
    return { perSecond: (1000 * job.steps * (examples / steps)) / (stepEnds.at(-1) - stepEnds[0]), settings };
  },

  async steps(engine) {
    await engine.train({ steps: job.steps + 1, seed: 0 });
    return { ms: stepEnds.slice(1).map((end, step) => end - stepEnds[step]) };
  },

  /** Only the first export generates, and it also loads the generator. */
  async generate(engine) {
    const exported = (name) => milliseconds(() => engine.export({ examples: job.examples + name, steps: 1 }));
    const [fresh, again] = [await exported('1'), await exported('2')];
    return { perSecond: (1000 * (await engine.status()).passages) / (fresh - again) };
  },
};

const onProgress = ({ type }) => type === 'step' && stepEnds.push(performance.now());
const engine = await openEngine({ index, settings, threads, device: 'cpu', onProgress });
console.log(JSON.stringify(await JOBS[job.kind](engine)));
await engine.close();
