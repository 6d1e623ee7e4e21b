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

  /** Calls the generator as training does, for eight passages at a time. */
  async generate() {
    const { ModelLibrary } = await import('../../../dist/core/model/model-library.js');
    const { resolveModel } = await import('../../../dist/core/model/hub/index.js');
    const { Device } = await import('../../../dist/core/runtime/device.js');
    const models = new ModelLibrary(resolveModel, new Device('cpu', threads));
    const generator = await models.generator(job.model);
    const { prompts, samples, topK, maxTokens } = job;
    const sample = (prompt, seed) => generator.generate(prompt, { samples, topK, maxTokens, seed });
    await sample(prompts[0], 0);
    const pending = prompts.entries();
    const work = async () => {
      for (const [seed, prompt] of pending) await sample(prompt, seed);
    };
    const ms = await milliseconds(() => Promise.all(Array.from({ length: 8 }, work)));
    await models.close();
    return { perSecond: (1000 * prompts.length) / ms };
  },
};

const onProgress = ({ type }) => type === 'step' && stepEnds.push(performance.now());
const engine = await openEngine({ index, settings, threads, device: 'cpu', onProgress });
console.log(JSON.stringify(await JOBS[job.kind](engine)));
await engine.close();
