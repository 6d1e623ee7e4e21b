import { existsSync, renameSync, rmSync } from 'node:fs';
import { expect } from 'chai';
import { contentOf, jsonLines, openIndexer, useTemporaryFolder, writeFiles } from '../../support/indexing.js';
import { failureOf } from '../../support/plugins.js';

describe('indexing sources', () => {
  const at = useTemporaryFolder();
  let indexer, corpus, store, calls, notices;
  const ids = async () => Object.keys(await contentOf(corpus)).sort();
  const index = (paths, options) =>
    indexer.index(
      paths.map((path) => at(path)),
      options,
    );
  beforeEach(() => {
    writeFiles(at(), {
      'docs/a.md': '# Alpha\nants march',
      'docs/sub/b.txt': 'bees buzz',
      'more.jsonl': jsonLines([
        { id: 'r1', text: 'cats nap' },
        { id: 'r2', text: 'dogs dig' },
      ]),
    });
    ({ indexer, corpus, store, calls, notices } = openIndexer(at('index')));
  });

  describe('with no index yet', () => {
    const cases = {
      BAD_INPUT: () => (
        writeFiles(at(), { 'docs/z.jsonl': '{"id":"z","text":"ok"}\n{oops\n' }),
        index(['docs'])
      ),
      EMPTY_CORPUS: () => (writeFiles(at(), { 'none/a.png': 'x' }), index(['none'])),
      SOURCE_UNAVAILABLE: () => index(['docs', 'missing']),
      DUPLICATE_ID: () => (
        writeFiles(at(), { 'docs/z.jsonl': '{"id":"r1","text":"x"}' }),
        index(['docs', 'more.jsonl'])
      ),
      NO_INDEX: () => index([]),
    };
    for (const [code, work] of Object.entries(cases)) {
      it(`makes no folder on ${code}`, async () => {
        expect((await failureOf(work)).code).to.equal(code);
        expect([existsSync(at('index')), calls]).to.deep.equal([false, []]);
      });
    }

    it('makes no folder on a dry run', async () => {
      expect(await index(['docs'], { dryRun: true })).to.include({ added: 2 });
      expect([existsSync(at('index')), calls]).to.deep.equal([false, []]);
    });

    it('lets two first runs share the work', async () => {
      const results = await Promise.all([
        index(['docs']),
        openIndexer(at('index')).indexer.index([at('docs'), at('more.jsonl')]),
      ]);
      expect(results[0].added + results[1].added).to.equal(4);
      expect((await indexer.status()).sources).to.have.length(2);
    });
  });

  describe('with an index', () => {
    beforeEach(async () => {
      await index(['docs', 'more.jsonl']);
      calls.length = 0;
    });

    it('runs no plugin and commits nothing when nothing changed', async () => {
      const commit = store.lastCommit();
      expect(await index([])).to.include({ added: 0, updated: 0, removed: 0, unchanged: 4 });
      expect([store.lastCommit(), calls]).to.deep.equal([commit, []]);
    });

    it('leaves other sources and library documents alone', async () => {
      await indexer.add([{ id: 'own', text: 'mine' }]);
      rmSync(at('docs/a.md'));
      writeFiles(at(), { 'more.jsonl': jsonLines([{ id: 'r1', text: 'cats nap' }]) });
      expect(await index(['docs'], { dryRun: true })).to.include({ removed: 1 });
      expect(await index(['docs'])).to.include({ removed: 1, unchanged: 1 });
      expect(await ids()).to.deep.equal(['docs/sub/b.txt', 'own', 'r1', 'r2']);
      await index([]);
      expect(await ids()).to.deep.equal(['docs/sub/b.txt', 'own', 'r1']);
    });

    it('renames without segmenting or running the guides that ignore labels', async () => {
      const entryOf = (id) => corpus.read(({ catalog }) => catalog.byId(id));
      const { number, edited } = await entryOf('docs/a.md');
      renameSync(at('docs/a.md'), at('docs/sub/c.md'));
      renameSync(at('docs/sub/b.txt'), at('docs/hive.txt'));
      expect(await index(['docs'])).to.include({ added: 0, updated: 2, removed: 0 });
      expect(calls).to.have.members(['identify docs/hive.txt', 'words docs/hive.txt', 'words docs/sub/c.md']);
      expect(await entryOf('docs/sub/c.md')).to.include({ number, edited });
      expect((await indexer.get('docs/hive.txt')).passages[0].identifier).to.equal('hive › bees');
    });

    it('runs no plugin on a record that only moved to another line', async () => {
      writeFiles(at(), { 'more.jsonl': jsonLines([{ id: 'r2', text: 'dogs dig' }]) });
      await index(['more.jsonl']);
      expect([(await indexer.get('r2')).metadata.line, calls]).to.deep.equal([1, []]);
    });

    it('remembers exclusions, adds to them, and clears them on an empty one', async () => {
      writeFiles(at(), { 'docs/c.md': 'cows' });
      await index(['docs'], { exclude: ['sub'] });
      await index(['docs'], { exclude: ['c.md'] });
      await index([]);
      expect(await ids()).to.deep.equal(['docs/a.md', 'r1', 'r2']);
      expect(await index(['docs'], { exclude: [''] })).to.include({ added: 2 });
    });

    it('remembers field names', async () => {
      writeFiles(at(), { 'odd.jsonl': jsonLines([{ sku: 's1', blurb: 'soap' }]) });
      await index(['odd.jsonl'], { fields: { id: 'sku', text: ['blurb'] } });
      expect(await index([], { fields: { id: undefined } })).to.include({ unchanged: 5 });
    });

    it('finds its sources after the checkout moves, and a source after it moves alone', async () => {
      writeFiles(at(), { 'elsewhere/.keep': '' });
      for (const name of ['docs', 'more.jsonl', 'index']) renameSync(at(name), at('elsewhere', name));
      const moved = openIndexer(at('elsewhere/index')).indexer;
      expect(await moved.index([])).to.include({ unchanged: 4 });
      renameSync(at('elsewhere/docs'), at('docs'));
      expect(await moved.index([at('docs')])).to.include({ unchanged: 2 });
      expect((await moved.status()).sources).to.have.length(2);
    });

    it('renames every document when the source gets a name, and remembers it', async () => {
      expect(await indexer.index([`wiki=${at('docs')}`])).to.include({ updated: 2, added: 0 });
      expect(await index(['docs'])).to.include({ unchanged: 2 });
      expect(await ids()).to.include('wiki/a.md');
    });

    const losses = {
      missing: () => rmSync(at('docs'), { recursive: true }),
      empty: () => ['docs/a.md', 'docs/sub/b.txt'].forEach((name) => rmSync(at(name))),
    };
    for (const [state, lose] of Object.entries(losses)) {
      it(`keeps the documents of a source that is ${state}, until forced`, async () => {
        lose();
        expect((await failureOf(() => index(['docs']))).message)
          .to.include('Kept 2 documents')
          .and.include('--force');
        expect(await index([])).to.include({ removed: 0, unchanged: 2 });
        expect(notices.at(-1)).to.include('--force');
        expect(await index([], { force: true })).to.include({ removed: 2 });
        expect((await indexer.status()).sources).to.have.length(state === 'missing' ? 1 : 2);
      });
    }

    it('keeps the document of a file that became unreadable, and names skipped files', async () => {
      writeFiles(at(), { 'docs/a.md': Buffer.from([0, 1, 2, 0xff, 0]), 'docs/logo.png': 'x' });
      expect(await index(['docs'])).to.include({ removed: 0, skipped: 2 });
      expect(notices[0]).to.include('a.md').and.include('--force');
      expect(notices[1]).to.include('logo.png');
      expect(await index(['docs'], { force: true })).to.include({ removed: 1 });
    });

    it('names both sources of a duplicate id, but lets a record move between them', async () => {
      writeFiles(at(), { 'docs/z.jsonl': jsonLines([{ id: 'r1', text: 'cats nap' }]) });
      const { code, message } = await failureOf(() => index(['docs']));
      expect(code).to.equal('DUPLICATE_ID');
      expect(message).to.include('more.jsonl').and.include('z.jsonl:1');
      writeFiles(at(), { 'more.jsonl': jsonLines([{ id: 'r2', text: 'dogs dig' }]) });
      expect(await index([])).to.include({ added: 0, removed: 0 });
      expect((await indexer.status()).sources.map(({ documents }) => documents)).to.deep.equal([3, 1]);
    });

    it('says that a removed or replaced document will come back, and brings it back', async () => {
      await indexer.remove(['r1']);
      await indexer.add([{ id: 'docs/a.md', text: 'other' }]);
      expect(notices.filter((notice) => notice.includes('--exclude'))).to.have.length(2);
      expect(await index([])).to.include({ added: 1, updated: 1 });
    });

    it('removes nothing if one id is unknown, and works on after the last is removed', async () => {
      expect((await failureOf(() => indexer.remove(['r1', 'nope']))).code).to.equal('UNKNOWN_DOCUMENT');
      expect(await indexer.remove(await ids())).to.deep.equal({ removed: 4 });
      expect(await indexer.status()).to.include({ documents: 0, passages: 0 });
      expect(await indexer.check()).to.include({ ok: true });
      expect(await index([])).to.include({ added: 4 });
    });
  });
});
