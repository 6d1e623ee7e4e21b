import { expect } from 'chai';
import fc from 'fast-check';
import { Past } from '../../../core/model/t5/past.js';
import { zeros } from '../../../core/runtime/tensors.js';

const [HEADS, WIDTH] = [2, 3];

/** The steps from `first` up to `end` of these rows, where each number tells its own place. */
function steps(rows, first, end) {
  const data = [];
  for (const row of rows)
    for (let head = 0; head < HEADS; head++)
      for (let at = first * WIDTH; at < end * WIDTH; at++) data.push(10_000 * row + 1000 * head + at);
  return { data: Float32Array.from(data), shape: [rows.length, HEADS, end - first, WIDTH] };
}

describe("the decoder's past", () => {
  it('holds every step of the rows that are kept, whether a graph returns all steps or the new ones', () => {
    const pass = fc.record({ count: fc.integer({ min: 1, max: 5 }), dropped: fc.nat(12) });
    const property = fc.property(fc.array(pass), fc.boolean(), (passes, returnsAll) => {
      let [rows, fed] = [[0, 1, 2, 3], 0];
      const past = new Past({ 'memory.keys': zeros([rows.length, HEADS, 7, WIDTH]) });
      const neighbours = [];
      for (const { count, dropped } of passes) {
        const { data, shape } = steps(rows, returnsAll ? 0 : fed, (fed += count));
        // Outputs from another process lie in one message, beside what must not be overwritten.
        const message = new Float32Array(9 * data.length).fill(-1);
        message.set(data, 1);
        neighbours.push(message.subarray(1 + data.length));
        past.add({ 'past.keys': { data: message.subarray(1, 1 + data.length), shape } }, count);
        const kept = [...rows.keys()].filter((at) => at !== dropped || rows.length === 1);
        past.keep(kept);
        rows = kept.map((at) => rows[at]);
        expect(past.tensors).to.deep.equal({ 'past.keys': steps(rows, 0, fed) });
      }
      expect(neighbours.every((rest) => rest.every((value) => value === -1))).to.equal(true);
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });
});
