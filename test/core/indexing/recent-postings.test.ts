import { expect } from 'chai';
import { createRandom } from '../../../core/random.js';
import { contentOf, openIndexer, useTemporaryFolder } from '../../support/indexing.js';

const WORDS = ['ant', 'bee', 'cat', 'dog', 'elk'];

describe('postings that wait outside their buckets', () => {
  const at = useTemporaryFolder();

  it('give what one large commit gives, through edits, removals and being merged', async () => {
    const { indexer, corpus, store } = openIndexer(at('index'));
    const [random, live, waiting] = [createRandom(1), new Map(), []];
    const below = (limit) => Math.floor(random() * limit);
    for (let change = 0; change < 120; change++) {
      const id = `d${below(70)}`;
      if (live.has(id) && random() < 0.4) await indexer.remove([id]).then(() => live.delete(id));
      else {
        live.set(id, { id, title: id, text: [0, 1, 2].map(() => WORDS[below(5)]).join(' ') });
        await indexer.add([live.get(id)]);
      }
      waiting.push(await store.read(({ manifest }) => manifest.tables['guide-recent'].count));
      // Reading in between fills the caches that the next change must outdate.
      await contentOf(corpus, WORDS);
    }
    expect(Math.max(...waiting)).to.equal(32);
    expect(waiting.slice(waiting.indexOf(32))).to.include(0);

    const whole = openIndexer(at('whole'));
    await whole.indexer.add([...live.values()]);
    expect(await contentOf(corpus, WORDS)).to.deep.equal(await contentOf(whole.corpus, WORDS));
    expect(await indexer.check()).to.include({ ok: true });
  });

  it("outdate a guide's cached rows, though an edit leaves every row as it was", async () => {
    const { indexer, corpus } = openIndexer(at('index'));
    const rows = () => corpus.read((view) => view.guideIndex('words').rows());
    await indexer.add([{ id: 'a', text: 'ant' }]);
    const before = await rows();
    await indexer.add([{ id: 'a', text: 'bee' }]);
    expect(await rows()).not.to.equal(before);
  });
});
