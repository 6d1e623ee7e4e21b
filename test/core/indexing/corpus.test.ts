import { existsSync, rmSync } from 'node:fs';
import { expect } from 'chai';
import { isHeldBack } from '../../../core/indexing/held-back.js';
import { contentOf, openIndexer, useTemporaryFolder, writeFiles } from '../../support/indexing.js';
import { failureOf } from '../../support/plugins.js';

describe('a corpus', () => {
  const at = useTemporaryFolder();
  let indexer, corpus, store, calls;
  beforeEach(() => void ({ indexer, corpus, store, calls } = openIndexer(at('index'))));

  describe('names', () => {
    const namesOf = async (id) => (await indexer.get(id)).passages.map(({ identifier }) => identifier);

    it('numbers equal titles and equal passages, whatever a title holds', async () => {
      const titles = ['FAQ', 'FAQ #2', 'FAQ', '', '', 'FAQ › x'];
      await indexer.add(titles.map((title, i) => ({ id: `${i}`, title, text: 'x\nx' })));
      expect(await Promise.all(titles.map((_, i) => namesOf(`${i}`)))).to.deep.equal([
        ['FAQ › x', 'FAQ › x #2'],
        ['FAQ #2 › x', 'FAQ #2 › x #2'],
        ['FAQ #3 › x', 'FAQ #3 › x #2'],
        ['x', 'x #2'],
        ['#2 › x', '#2 › x #2'],
        ['FAQ › x #3 › x', 'FAQ › x #3 › x #2'],
      ]);
    });

    it('keeps the names that an edited document still has, though a shorter one is free', async () => {
      await indexer.add(['a', 'b'].map((id) => ({ id, title: 'T', text: 'one\ntwo' })));
      await indexer.remove(['a']);
      await indexer.add([{ id: 'b', title: 'T', text: 'new\ntwo' }]);
      expect(await namesOf('b')).to.deep.equal(['T #2 › new', 'T #2 › two']);
    });

    it('lets passages share an identifier that ends in naming their document', async () => {
      ({ indexer } = openIndexer(at('index'), { settings: { identifier: 'single' } }));
      await indexer.add(['a', 'b'].map((id) => ({ id, title: 'T', text: 'one\ntwo' })));
      expect(await namesOf('b')).to.deep.equal(['T #2', 'T #2']);
    });
  });

  describe('labels', () => {
    const labelsOf = async (id) =>
      (await contentOf(corpus))[id].labels.map(({ query, count }) => `${query} ${count}`);
    const documents = [
      { id: 'a', text: 'ant', metadata: { url: 'https://example.com/a/' } },
      { id: 'b', text: 'bee', metadata: { url: 'https://example.com/b?page=1' } },
    ];

    it('matches ids and URLs, counts unknown ones, and changes nothing the second time', async () => {
      await indexer.add(documents);
      writeFiles(at(), {
        'clicks.csv':
          'query,url,count\nq,http://example.com/a?utm=1#top,2\nq,a,1\nr,https://example.com/b?page=2,1\n',
      });
      calls.length = 0;
      expect(await indexer.addLabels([at('clicks.csv')])).to.deep.equal({ added: 1, unknown: 1 });
      const commit = store.lastCommit();
      expect(await indexer.addLabels([at('clicks.csv')])).to.deep.equal({ added: 0, unknown: 1 });
      expect([await labelsOf('a'), calls, store.lastCommit()]).to.deep.equal([['q 3'], ['words a'], commit]);
    });

    it('refuses labels that are malformed or all unknown, before anything is made', async () => {
      writeFiles(at(), { 'docs/a.md': 'ant' });
      for (const label of [{ query: 'q', document: 'x' }, { query: ' ', document: 'docs/a.md' }, null]) {
        expect((await failureOf(() => indexer.index([at('docs')], { labels: [label] }))).code).to.equal(
          'BAD_INPUT',
        );
      }
      expect(existsSync(at('index'))).to.equal(false);
    });

    it('keeps the labels of a removed document for its return, until they are replaced', async () => {
      await indexer.add(documents);
      await indexer.addLabels([{ query: 'q', document: 'a' }]);
      await indexer.remove(['a']);
      expect(await indexer.status()).to.include({ labels: 0 });
      await indexer.add(documents);
      expect(await labelsOf('a')).to.deep.equal(['q 1']);
      await indexer.remove(['a']);
      await indexer.addLabels([{ query: 'r', document: 'b' }], { replace: true });
      await indexer.add(documents);
      expect([await labelsOf('a'), await labelsOf('b')]).to.deep.equal([[], ['r 1']]);
    });

    it('holds back a fifth of all queries, whatever their spelling', () => {
      const queries = Array.from({ length: 2000 }, (_, i) => `how do i ${i}`);
      expect(queries.filter(isHeldBack).length).to.be.within(340, 460);
      expect(queries.map((query) => isHeldBack(` ${query.toUpperCase()}?`))).to.deep.equal(
        queries.map(isHeldBack),
      );
    });
  });

  it('filters by fields, array elements and globs', async () => {
    await indexer.add([
      { id: 'x/1', text: 't', metadata: { tags: ['a', 'b'], year: 2020, path: 'docs/(old)/a.md' } },
      { id: 'x/2', text: 't', metadata: { tags: 'b', draft: true, by: { name: 'Al' }, path: 'docs/[b].md' } },
      { id: 'y', text: 't' },
    ]);
    const cases = [
      [{}, [0, 1, 2]],
      [{ tags: 'b' }, [0, 1]],
      [{ tags: ['a', 'c'], year: '2020' }, [0]],
      [{ tags: '*' }, []],
      [{ draft: 'true', 'by.name': 'Al' }, [1]],
      [{ id: 'x/*' }, [0, 1]],
      [{ path: 'docs/(old)/**' }, [0]],
      [{ path: 'docs/[b].md' }, [1]],
      [{ constructor: 'undefined' }, []],
    ];
    await corpus.read(async (view) => {
      for (const [filter, numbers] of cases)
        expect(view.matching(filter), JSON.stringify(filter)).to.deep.equal(numbers);
      expect((await failureOf(() => view.matching({ id: '*?'.repeat(20) }))).code).to.equal('LIMIT_EXCEEDED');
    });
  });

  it('serves rows and postings across blocks, and reuses them until they change', async () => {
    await indexer.add(
      Array.from({ length: 1100 }, (_, i) => ({ id: `d${i}`, text: i % 500 === 50 ? 'rare' : 'common' })),
    );
    const rows = () => corpus.read((view) => view.guideIndex('lengths').rows());
    const before = await rows();
    await indexer.addLabels([{ query: 'rare', document: 'd1024' }]);
    expect(await rows()).to.equal(before);
    await indexer.remove(['d550']);
    const after = await rows();
    expect([after.length, after[550], before[550][0], after[50] === before[50]]).to.deep.equal([
      1100,
      undefined,
      4,
      true,
    ]);
    const blocks = await corpus.read((view) => view.guideIndex('lengths').rowBlocks());
    expect(
      blocks.flatMap(({ bytes, ends }) =>
        Array.from(ends, (end, i) => [...bytes.subarray(ends[i - 1], end)]),
      ),
    ).to.deep.equal(after.map((row) => [...(row ?? [])]));
    const found = [];
    await corpus.read((view) =>
      view.guideIndex('words').forEachPosting('rare', (number) => found.push(number)),
    );
    expect(found).to.have.members([50, 1024, 1050]);
  });

  it('does not mistake a new index in the same folder for the old one', async () => {
    await indexer.add([{ id: 'a', text: 'old' }]);
    await contentOf(corpus);
    rmSync(at('index'), { recursive: true });
    await openIndexer(at('index')).indexer.add([{ id: 'b', text: 'newer' }]);
    expect((await contentOf(corpus)).b.rows).to.deep.equal({ lengths: [5] });
  });
});
