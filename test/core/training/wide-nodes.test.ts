import { expect } from 'chai';
import { createRandom } from '../../../core/random.js';
import { sampleWideNodes } from '../../../core/training/wide-nodes.js';
import { trieFrom } from '../../support/models.js';

describe('sampling wide nodes', () => {
  it('gives a node below the root a sample by the targets that pass it, which stands for all its edges', () => {
    const paths = Array.from({ length: 600 }, (_, at) => [
      at,
      [10 + Math.floor(at / 200), 20 + (at % 200), 1],
    ]);
    const { trie, leaves } = trieFrom(paths);
    const targets = [0, 200, 201, ...Array.from({ length: 20 }, (_, at) => 400 + at)];
    const batch = targets.map((at) => ({ query: [], targets: [{ leaf: leaves[at], weight: 1 }] }));
    const samples = [...sampleWideNodes(batch, trie, 160, createRandom(1)).values()];
    expect(samples.map(({ size }) => size)).to.deep.equal([1 + 10, 2 + 20, 20 + 160]);
    for (const sample of samples)
      expect([...sample.values()].reduce((sum, logCount) => sum + Math.exp(logCount), 0)).to.be.closeTo(
        200,
        1e-6,
      );
  });
});
