import { expect } from 'chai';
import { createRandom } from '../../../core/random.js';
import { discard } from '../../../core/runtime/discard.js';
import { Lanes } from '../../../core/runtime/lanes.js';
import { frozenMatMul, tanh } from '../../../core/runtime/ops.js';
import { floatInput } from '../../../core/runtime/program.js';
import { lendable, zeros } from '../../../core/runtime/tensors.js';
import { trace } from '../../../core/runtime/tracing/trace.js';
import { randomTensor } from '../../support/operations.js';
import { failureOf } from '../../support/plugins.js';

const WIDTH = 256;
const random = createRandom(1);
const matrix = { ...randomTensor([WIDTH, WIDTH], random), name: 'matrix' };
const layers = (x, count) => (count === 0 ? x : layers(tanh(frozenMatMul(x, matrix, 'int8')), count - 1));
const PROGRAM = { inputs: { x: floatInput('rows', WIDTH) }, run: ({ x }) => ({ y: layers(x, 100) }) };

describe('lanes', () => {
  let loaded;
  beforeEach(async () => (loaded = await new Lanes(2).load(await trace(PROGRAM), 'any')));
  afterEach(() => loaded.close());

  /** A lent feed comes back as another array, which shows that a helper ran it. */
  async function untilHelped(x, check = (_outputs) => {}) {
    for (let round = 0; round < 300; round++) {
      const feeds = [0, 1, 2].map(() => lendable({ x: structuredClone(x) }));
      const given = feeds.map((own) => own.x.data);
      (await Promise.all(feeds.map(loaded.run))).forEach(check);
      for (const own of feeds)
        expect(Buffer.from(own.x.data.buffer).equals(Buffer.from(x.data.buffer))).to.equal(true);
      if (feeds.some((own, at) => own.x.data !== given[at])) return;
    }
    expect.fail('No helper took a run.');
  }

  it('gives the same outputs in every lane, and gives lent feeds back', async () => {
    const x = randomTensor([1024, WIDTH], random);
    const first = Buffer.from((await loaded.run({ x })).y.data.buffer);
    await untilHelped(x, ({ y }) => expect(Buffer.from(y.data.buffer).equals(first)).to.equal(true));
  });

  it('fails only the runs that are at fault', async () => {
    await untilHelped(randomTensor([1024, WIDTH], random));
    const bad = () => failureOf(() => loaded.run({ x: zeros([2, 3]) }));
    const [one, other, good] = await Promise.all([bad(), bad(), loaded.run({ x: zeros([2, WIDTH]) })]);
    for (const { message } of [one, other]) expect(message).to.match(/dimensions/);
    // Rows of zeros have no scale to be quantised by.
    expect(good.y.data.every((value) => value === 0)).to.equal(true);
  });
});

describe('discard', () => {
  it('frees a buffer at once', () => {
    const data = new Float32Array(1000);
    discard(data);
    expect(data.buffer.byteLength).to.equal(0);
  });
});
