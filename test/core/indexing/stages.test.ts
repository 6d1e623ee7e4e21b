import { cpSync, existsSync } from 'node:fs';
import { expect } from 'chai';
import { createCache } from '../../../core/indexing/cache.js';
import { startProcess } from '../../support/index-process.js';
import { contentOf, jsonLines, openIndexer, useTemporaryFolder, writeFiles } from '../../support/indexing.js';
import { failureOf } from '../../support/plugins.js';

const many = (count) =>
  Array.from({ length: count }, (_, i) => ({ id: `d${i}`, title: 'Same', text: `one ${i}\ntwo` }));
const stagesIn = (calls) => [...new Set(calls.map((call) => call.split(' ')[0]))];
const failOn =
  (stage, id, error = new Error('no')) =>
  (...call) => {
    if (call[0] === stage && call[1] === id) throw error;
  };

describe('stages', () => {
  const at = useTemporaryFolder();
  const open = (options) => openIndexer(at('index'), options);

  const changes = [
    [{ identifier: 'single' }, ['identify'], 'Redoing identifiers for 3 documents.'],
    [{ identifier: 'fitted' }, ['fit', 'identify'], 'Redoing identifiers for 3 documents.'],
    [{ guides: ['words', 'sizes'] }, ['sizes'], 'Redoing the guide "sizes" for 3 documents.'],
    [
      { segmentation: 'whole' },
      ['segment', 'identify', 'words', 'lengths'],
      'Redoing segmentation, identifiers, ',
    ],
    [{ guides: ['lengths'] }, []],
    [{ training: { batchSize: 8 } }, []],
  ];
  for (const [settings, stages, notice] of changes) {
    it(`redoes [${stages}] for ${JSON.stringify(settings)}, and ends as a fresh index would`, async () => {
      await open().indexer.add(many(3));
      const { indexer, calls, notices } = open({ settings });
      await indexer.update();
      expect(stagesIn(calls)).to.deep.equal(stages);
      expect(notices.map((text) => text.slice(0, notice?.length))).to.deep.equal(notice ? [notice] : []);

      const [later, fresh] = [open(), openIndexer(at('fresh'), { settings })];
      await fresh.indexer.add(many(3));
      expect(await contentOf(later.corpus, ['one'])).to.deep.equal(await contentOf(fresh.corpus, ['one']));
      expect((await later.indexer.status()).settings).to.deep.equal((await fresh.indexer.status()).settings);
      const sizes = ({ store }) =>
        store.read(({ manifest }) =>
          Object.entries(manifest.tables).flatMap(([name, { count }]) =>
            count && name !== 'names' ? `${name} ${count}` : [],
          ),
        );
      expect(await sizes(later)).to.have.members(await sizes(fresh));
    });
  }

  it('fits identifiers once, and keeps the state', async () => {
    await open({ settings: { identifier: 'fitted' } }).indexer.add(many(2));
    const { indexer, calls } = open();
    await indexer.add([{ id: 'new', text: 'fresh' }]);
    expect(stagesIn(calls)).not.to.include('fit');
    expect((await indexer.get('new')).passages[0].identifier).to.equal('2 › fresh');
  });

  it('asks before it discards costly output or a trained model', async () => {
    const { indexer, store } = open({ settings: { segmentation: 'dear' } });
    await indexer.add(many(1));
    const refusal = (settings) => failureOf(() => open({ settings }).indexer.update());
    expect(await refusal({ segmentation: 'lines' })).to.include({ code: 'REBUILD_REQUIRED' });
    await open({ settings: { identifier: 'single' } }).indexer.update();
    await store.write((tx) => tx.update({ training: { step: 1 } }));
    expect((await refusal({ backbone: 'other/t5' })).message)
      .to.include('trained model')
      .and.include('--rebuild');
    await open({ settings: { backbone: 'other/t5' }, rebuild: true }).indexer.update();
    expect(await open().indexer.add(many(2))).to.include({ added: 1 });
    expect(await store.read(({ manifest }) => manifest.training)).to.deep.equal({ step: 1 });
  });

  it('gives an older index the settings that a later release added', async () => {
    const { indexer, store } = open();
    await indexer.add(many(1));
    const { settings } = await indexer.status();
    await store.write((tx) => {
      const { corpus } = tx.manifest;
      corpus.setup.settings = JSON.stringify({
        ...settings,
        search: { aggregate: 'max' },
        filter: undefined,
      });
      tx.update({ corpus });
    });
    expect((await open().indexer.status()).settings).to.deep.equal({
      ...settings,
      search: { ...settings.search, aggregate: 'max' },
    });
  });

  for (const stage of ['segment', 'identify', 'lengths']) {
    it(`commits nothing if the ${stage} plugin fails on the last of many documents`, async () => {
      await open().indexer.add(many(1));
      const { indexer, store } = open({ onCall: failOn(stage, 'd299') });
      const { code, message } = await failureOf(() => indexer.add(many(300)));
      expect([code, store.lastCommit(), existsSync(at('index/spool'))]).to.deep.equal([
        'PLUGIN_FAILED',
        1,
        false,
      ]);
      expect(message).to.include('d299');
    });
  }

  it('leaves no folder if a download or plugin fails on the first run', async () => {
    for (const onCall of [failOn('prepare', 'lengths'), failOn('identify', 'd0')]) {
      await failureOf(() => open({ onCall }).indexer.add(many(1)));
      expect(existsSync(at('index'))).to.equal(false);
    }
  });

  it('skips a document that a costly segmenter gives up on, and keeps its old version', async () => {
    const onCall = failOn('segment', 'd0', Object.assign(new Error('refused'), { skipDocument: true }));
    await open().indexer.add(many(1));
    const edited = [{ id: 'd0', text: 'edited' }, ...many(2).slice(1)];
    expect((await failureOf(() => open({ onCall }).indexer.add(edited))).code).to.equal('PLUGIN_FAILED');
    const { indexer, corpus } = open({ onCall, settings: { segmentation: 'dear', guides: ['sizes'] } });
    expect(await indexer.add(edited)).to.include({ added: 1, updated: 0, skipped: 1 });
    expect((await contentOf(corpus)).d0).to.deep.include({ text: 'one 0\ntwo', rows: { sizes: [9] } });
    const retry = open();
    await retry.indexer.index([]);
    expect(retry.calls).to.include('segment d0').and.not.include('segment d1');
  });

  it('goes on from the spool after an abort', async () => {
    const stop = new AbortController();
    const first = open({ onCall: (stage) => stage === 'words' && stop.abort() });
    expect((await failureOf(() => first.indexer.add(many(100), { signal: stop.signal }))).code).to.equal(
      'ABORTED',
    );
    expect((await failureOf(() => first.indexer.status())).code).to.equal('NO_INDEX');
    const { indexer, calls } = open();
    expect(await indexer.add(many(100))).to.include({ added: 100 });
    expect(stagesIn(calls)).to.deep.equal(['words', 'lengths']);
  });

  it('ends as an uninterrupted run does after kills between commits', async () => {
    writeFiles(at(), { 'all.jsonl': jsonLines(many(300)) });
    const settings = { identifier: 'fitted', guides: ['sizes', 'words'] };
    const run = (folder, given) =>
      openIndexer(at(folder), { settings: given }).indexer.index([at('all.jsonl')]);
    for (const given of [{}, settings]) {
      await startProcess(
        'index',
        at('index'),
        at('all.jsonl'),
        'indexing documents',
        1,
        JSON.stringify(given),
      ).ended;
      expect(await open().indexer.check()).to.deep.equal({ ok: true, problems: [] });
      expect((await open().indexer.status()).documents).to.equal(given === settings ? 300 : 256);
      // The second run is not told the settings again.
      await Promise.all([run('index'), run('whole', given)]);
      const [killed, whole] = await Promise.all(
        ['index', 'whole'].map((name) => contentOf(openIndexer(at(name)).corpus, ['one'])),
      );
      expect(killed).to.deep.equal(whole);
    }
  });

  it('keeps cached values before any document, apart by namespace, through a copy', async () => {
    const { store } = open();
    const [mine, yours] = ['mine', 'yours'].map((name) => createCache(store, name));
    expect([await mine.get('a'), existsSync(at('index'))]).to.deep.equal([undefined, false]);
    await Promise.all([mine.set('a', { n: 1 }), mine.set('b', null), yours.set('a', 2)]);
    cpSync(at('index'), at('copy'), { recursive: true });
    const copy = createCache(openIndexer(at('copy')).store, 'mine');
    expect([await copy.get('a'), await copy.get('b'), await yours.get('b')]).to.deep.equal([
      { n: 1 },
      null,
      undefined,
    ]);
  });
});
