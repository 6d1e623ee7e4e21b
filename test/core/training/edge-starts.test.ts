import { expect } from 'chai';
import { edgeStarts } from '../../../core/training/edge-starts.js';
import { trieFrom } from '../../support/models.js';

describe('edge vectors', () => {
  it('start from the rare tokens below them, and only where they tell documents apart', async () => {
    // Token t's output vector lies along axis t. Token 0 is in every document.
    const matrix = {
      data: Float32Array.from({ length: 25 }, (_, i) => (i % 6 === 0 ? 1 + i : 0)),
      shape: [5, 5],
    };
    const { content, leaves } = trieFrom([
      [0, [10, 11, 12, 1]],
      [0, [10, 11, 13, 1]],
      [1, [10, 12, 1]],
      [2, [11, 1]],
    ]);
    const documents = [[0, 1], [2], [3]].map((names, number) => ({
      number,
      identifiers: names.map((name) => ({ name })),
      ofPassage: names.map((_, index) => [index]),
    }));
    const tokens = [
      [[0], [1], [2]],
      [[0], [3]],
      [[0], [4]],
    ].map((texts) => texts.map((text) => Uint32Array.from(text)));
    const starts = await edgeStarts(documents, tokens, content, matrix, 10);
    const startOf = (node) => starts.get(content.nodes[node].edgeId);
    const above = (node) => content.nodes[node].parent;

    const own = Math.log(4 / 1.5) / Math.hypot(Math.log(4 / 1.5), Math.log(4 / 3.5));
    const expectNear = (vector, shares) =>
      shares.forEach((share, axis) => expect(vector[axis]).to.be.closeTo(10 * own * share, 1e-4));
    expectNear(startOf(leaves[3]), [0, -1 / 6, -1 / 6, -1 / 3, 2 / 3]);
    expectNear(startOf(above(leaves[2])), [0, 1 / 12, 1 / 12, 1 / 6, -1 / 3]);
    expectNear(startOf(above(leaves[0])), [0, 1 / 4, 1 / 4, -1 / 2, 0]);
    expect(startOf(leaves[0])).to.equal(undefined);
  });
});
