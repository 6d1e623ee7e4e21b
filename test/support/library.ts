import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openEngine } from '../../index.js';
import { tinyBackbone } from './tiny-backbone.js';

export const TOPICS = [
  ['bread', 'Baking bread', 'Knead the dough until it is smooth. Let the yeast work overnight.'],
  ['bikes', 'Fixing bikes', 'Pump the tyre to find the puncture. Oil the chain after rain.'],
  ['stars', 'Watching stars', 'Jupiter shows four moons in binoculars. Dark skies reveal galaxies.'],
  ['taxes', 'Filing taxes', 'Keep every receipt for six years. Claim expenses before January.'],
  ['roses', 'Pruning roses', 'Cut above an outward bud in spring. Remove weak twiggy growth.'],
].map(([id, title, text], index) => ({ id, title, text, metadata: { shelf: index % 2 ? 'odd' : 'even' } }));

export function failureOf(promise) {
  return promise.then(
    () => Promise.reject(new Error('Expected a failure.')),
    (error) => error,
  );
}

/** Engines on a tiny backbone in folders of their own, which go when the enclosing `describe` ends. */
export function libraryFixture() {
  const engines = [];
  let root;
  before(() => (root = mkdtempSync(join(tmpdir(), 'pdmr-library-'))));
  after(async () => {
    await Promise.all(engines.map((engine) => engine.close()));
    rmSync(root, { recursive: true, force: true });
  });

  async function open({ index = join(root, `index-${engines.length}`), ...options } = {}) {
    engines.push(Object.assign(await openEngine({ index, threads: 1, ...options }), { folder: index }));
    return engines.at(-1);
  }

  async function indexed({ documents = TOPICS, settings = {}, ...options } = {}) {
    const light = {
      backbone: tinyBackbone(),
      guides: ['bm25'],
      training: { batchSize: 16, embeddingLearningRate: 0.3 },
    };
    const engine = await open({ ...options, settings: { ...light, ...settings } });
    await engine.add(documents);
    return engine;
  }

  const answers = async (engine) =>
    (await engine.search('oil the dough', { ranking: 'model' })).results.map(({ id, score }) => [id, score]);
  return { open, indexed, answers };
}
