import { cpSync, readFileSync } from 'node:fs';
import { expect } from 'chai';
import { createCache } from '../../../core/indexing/cache.js';
import { withEngine } from '../../bench/support.js';
import { contentOf, openIndexer, useTemporaryFolder } from '../../support/indexing.js';

// Never make these fixtures again: they stand for the indexes that users already have.
describe('an index of format 1', () => {
  const at = useTemporaryFolder();
  beforeEach(() => cpSync(new URL('../../fixtures/format-1', import.meta.url), at(), { recursive: true }));

  it('opens, and gives what it gave when it was made', async () => {
    const { indexer, corpus, store } = openIndexer(at('index'));
    const content = await contentOf(corpus, ['ants', 'bees', 'honey']);
    const json = JSON.stringify(content, (_, value) => (value instanceof Map ? [...value] : value));
    expect(JSON.parse(json)).to.deep.equal(JSON.parse(readFileSync(at('expected.json'), 'utf8')));
    expect(await createCache(store, 'mine').get('key')).to.deep.equal({ kept: true });
    const [whole, rows] = await store.read(({ manifest }) => manifest.files);
    const reader = store.files.openRows(rows);
    expect([`${await store.files.read(whole)}`, ...reader.read(1)]).to.deep.equal(['weights', 3, 4]);
    reader.close();
    expect(await indexer.check()).to.deep.equal({ ok: true, problems: [] });
  });

  it('takes changes without redoing what it holds', async () => {
    const { indexer, calls } = openIndexer(at('index'));
    expect(await indexer.index([])).to.include({ added: 0, updated: 0, removed: 0, unchanged: 3 });
    expect(calls).to.be.empty;
    await indexer.add([{ id: 'new', text: 'bees sleep' }]);
    await indexer.remove(['b1']);
    expect((await indexer.get('new')).passages[0].identifier).to.equal('3 › bees #4');
    expect(await indexer.check()).to.include({ ok: true });
  });

  it('becomes format 3 at its first change, and not before', async () => {
    const { indexer } = openIndexer(at('index'));
    const formats = async () => [
      (await indexer.status()).formatVersion,
      JSON.parse(readFileSync(at('index/pdmr-index.json'), 'utf8')).format,
    ];
    await indexer.check();
    expect(await formats()).to.deep.equal([1, 1]);
    await indexer.snapshot(at('copy'));
    expect(JSON.parse(readFileSync(at('copy/pdmr-index.json'), 'utf8')).format).to.equal(1);
    await indexer.remove(['b1']);
    expect(await formats()).to.deep.equal([3, 3]);
  });
});

for (const format of [1, 2, 3]) {
  describe(`a trained index of format ${format}`, () => {
    const at = useTemporaryFolder();
    beforeEach(() =>
      cpSync(new URL(`../../fixtures/format-${format}`, import.meta.url), at(), { recursive: true }),
    );

    it('answers from its trained model and the built-in guides, without its backbone', async () => {
      const { query, status, scores } = JSON.parse(readFileSync(at('trained/expected.json'), 'utf8'));
      await withEngine({ index: at('trained/index') }, async (engine) => {
        expect(await engine.status()).to.include(status);
        // The embedder's integer arithmetic differs a little between processors.
        for (const [ranking, tolerance] of Object.entries({ model: 0.01, guides: 1 })) {
          const { results } = await engine.search(query, { ranking });
          expect(results.map(({ id }) => id)).to.have.members(Object.keys(scores[ranking]));
          for (const { id, score } of results) expect(score).to.be.closeTo(scores[ranking][id], tolerance);
        }
        expect(await engine.check()).to.include({ ok: true });
      });
    });
  });
}
