import { expect } from 'chai';
import fc from 'fast-check';
import { batches } from '../../../core/batches.js';
import { joinRows } from '../../../core/indexing/row-blocks.js';
import { ModelLibrary } from '../../../core/model/model-library.js';
import { createTestContext } from '../../../core/plugin-host/conformance.js';
import { createRandom } from '../../../core/random.js';
import { Device } from '../../../core/runtime/device.js';
import { packVectors, RowScanner } from '../../../plugins/guide/vector-rows.js';
import { VectorTable } from '../../../plugins/guide/vector-table.js';

describe('the scan of byte rows', () => {
  const library = new ModelLibrary(undefined, new Device('cpu', 1));
  after(() => library.close());

  it('equals a plain loop, and gives a vector the same products alone and beside others', async () => {
    const width = 37;
    const row = fc.uint8Array({ minLength: width, maxLength: width });
    const vector = fc.float32Array({ min: -1, max: 1, noNaN: true, minLength: width, maxLength: width });
    const property = fc.asyncProperty(
      fc.array(fc.array(row)),
      fc.array(vector, { minLength: 1 }),
      async (rows, vectors) => {
        const blocks = rows.map((own) => Buffer.concat(own));
        const together = await Promise.all(vectors.map((each) => library.dotProducts(blocks, each)));
        for (const [at, each] of vectors.entries()) {
          expect(await library.dotProducts(blocks, each)).to.deep.equal(together[at]);
          const plain = await createTestContext().models.dotProducts(blocks, each);
          expect(together[at]).to.have.length(plain.length);
          plain.forEach((sum, i) => expect(together[at][i]).to.be.closeTo(sum, (width * 255) / 2 ** 13));
        }
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  it('follows edits, removals and additions from one table to the next', async () => {
    const random = createRandom(1);
    const vector = () => Float32Array.from({ length: 8 }, () => random() - 0.5);
    const row = () => packVectors(Array.from({ length: 1 + Math.floor(random() * 3) }, vector), 8);
    const first = Array.from({ length: 3500 }, row);
    const rows = [...first.with(5, undefined).with(2100, row()), row()];
    const query = vector();
    const blocksOf = (all) => Array.from(batches(all, 1024), joinRows);
    const { documents } = await VectorTable.of(blocksOf(rows), 8, VectorTable.of(blocksOf(first), 8)).score(
      query,
      library,
    );
    rows.forEach((own, d) =>
      expect(documents[d]).to.be.closeTo(own ? Math.max(...new RowScanner(query).all(own)) : 0, 1e-3),
    );
  });
});
