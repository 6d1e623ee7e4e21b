import { expect } from 'chai';
import { resolveModel } from '../../../core/model/hub/index.js';
import { ModelLibrary } from '../../../core/model/model-library.js';
import { Device } from '../../../core/runtime/device.js';
import { failureOf } from '../../support/plugins.js';
import { tinyBackbone } from '../../support/tiny-backbone.js';

describe('the generator', () => {
  const library = new ModelLibrary(resolveModel, new Device('cpu', 2), 'float32');
  after(() => library.close());

  it('writes the same for a prompt alone and among others of any length and options', async () => {
    const generator = await library.generator(tinyBackbone());
    const write = (seed) =>
      generator.generateTokens(`${'a passage '.repeat(1 + (seed % 7))}${seed}`, {
        seed,
        samples: 1 + (seed % 2),
        maxTokens: 1 + (seed % 5),
        topK: [1, 4, 1e6][seed % 3],
      });
    const together = await Promise.all(Array.from({ length: 80 }, (_, seed) => write(seed)));
    expect(new Set(together.flat(2)).size).to.be.above(10);
    for (const [seed, samples] of together.entries()) expect(await write(seed)).to.deep.equal(samples);
  });

  it('stops when its signal is aborted, and lets other calls finish', async () => {
    const generator = await library.generator(tinyBackbone());
    const write = (signal) =>
      generator.generateTokens('a', { seed: 1, samples: 2, maxTokens: 4, topK: 3, signal });
    const stop = new AbortController();
    const [stopped, other] = [failureOf(() => write(stop.signal)), write(undefined)];
    stop.abort();
    expect((await stopped).code).to.equal('ABORTED');
    expect(await other).to.deep.equal(await write(undefined));
  });
});
