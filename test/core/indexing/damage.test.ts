import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { expect } from 'chai';
import { Level } from 'level';
import { createRandom } from '../../../core/random.js';
import { defineTable } from '../../../storage/index.js';
import {
  contentOf,
  filesUnder,
  jsonLines,
  openIndexer,
  useTemporaryFolder,
  writeFiles,
} from '../../support/indexing.js';
import { failureOf } from '../../support/plugins.js';

const TRIE = defineTable('trie-nodes');
const WORDS = ['ant', 'bee', 'asked'];

describe('a damaged index', () => {
  const at = useTemporaryFolder();
  let sound;

  async function answers({ corpus, store }) {
    const model = await store.read((view) =>
      Promise.all(
        view.manifest.files.map(async (ref) => `${view.require(TRIE, 0)} ${await store.files.read(ref)}`),
      ),
    );
    return { content: await contentOf(corpus, WORDS), model };
  }

  /** Its records lie in several tables and a log, and older versions of some lie beneath them. */
  beforeEach(async () => {
    const { indexer, store } = openIndexer(at('sound'));
    const records = (count, word) =>
      Array.from({ length: count }, (_, i) => ({
        id: `d${i}`,
        title: 'T',
        text: `${i % 3 ? 'ant' : word} ${i}`,
      }));
    writeFiles(at(), { 'all.jsonl': jsonLines(records(12, 'ant')) });
    await indexer.index([at('all.jsonl')]);
    const file = await store.files.write('weights', [Buffer.from('weights')]);
    await store.write((tx) => (tx.put(TRIE, 0, 'root'), tx.update({ training: {}, files: [file] })));
    writeFiles(at(), { 'all.jsonl': jsonLines(records(10, 'bee')) });
    await indexer.index([], { labels: [{ query: 'asked', document: 'd1' }] });
    cpSync(at('sound'), at('index'), { recursive: true });
    sound = await answers(openIndexer(at('index')));
  });

  async function loseRecords(pattern) {
    const database = new Level(at('index/db'));
    for (const key of await database.keys().all()) if (pattern.test(key)) await database.del(key);
    await database.close();
  }

  it('reports a flipped byte or a cut file, or answers as before, and can always be repaired', async () => {
    const random = createRandom(7);
    const names = filesUnder(at('sound')).filter(
      (name) => !/LOG|locks.*\d$|\.gitignore/.test(name) && readFileSync(at('sound', name)).length > 0,
    );
    const rounds = 2 * Number(process.env.PDMR_TEST_SEEDS ?? 1);
    let reported = 0;
    for (const [i, name] of Array.from({ length: rounds }, () => names)
      .flat()
      .entries()) {
      rmSync(at('index'), { recursive: true });
      cpSync(at('sound'), at('index'), { recursive: true });
      const bytes = readFileSync(at('index', name));
      const [position, cuts] = [Math.floor(random() * bytes.length), Math.floor(i / names.length) % 2 === 1];
      bytes[position] ^= 1 << Math.floor(random() * 8);
      writeFileSync(at('index', name), cuts ? bytes.subarray(0, position) : bytes);
      const trial = `${name} ${cuts ? 'cut' : 'flipped'} at ${position}`;

      const opened = openIndexer(at('index'));
      const found = await answers(opened).catch(({ code, stack }) => code ?? stack);
      if (found === 'INDEX_TOO_NEW' && name.endsWith('.json')) continue;
      if (found !== 'INDEX_DAMAGED') expect(found, trial).to.deep.equal(sound);
      else expect((await opened.indexer.check()).ok, trial).to.equal(false);
      reported += Number(found === 'INDEX_DAMAGED');

      const { problems, lost } = await opened.indexer.check({ repair: true });
      expect(problems, trial).to.be.empty;
      expect(lost.length > 0 || isDeepStrictEqual(await answers(opened), sound), trial).to.equal(true);
      await opened.indexer.index([at('all.jsonl')]);
      const texts = (content) => Object.values(content).map(({ id, text }) => `${id} ${text}`);
      expect(texts(await contentOf(opened.corpus)), trial).to.have.members(texts(sound.content));
    }
    expect(reported).to.be.above(names.length / 2);
  });

  it('rebuilds everything derived, with the same answers and without segmenting', async () => {
    await loseRecords(/^(catalog|names|guide-)/);
    const opened = openIndexer(at('index'));
    expect(await opened.indexer.check({ repair: true })).to.deep.include({ ok: true, lost: [] });
    expect(await answers(opened)).to.deep.equal(sound);
    expect(opened.calls.filter((call) => /^(segment|identify)/.test(call))).to.be.empty;
  });

  it('segments again where passages are lost, and lists lost documents and labels', async () => {
    await loseRecords(/^(passages: +2|texts: +3|labels:.*)$/);
    const { indexer, calls } = openIndexer(at('index'));
    const { ok, lost } = await indexer.check({ repair: true });
    expect([ok, lost]).to.deep.equal([true, ['labels of the document "d1"', 'the document "d3"']]);
    expect(calls.filter((call) => call.startsWith('segment'))).to.deep.equal(['segment d2']);
    expect(await indexer.index([])).to.include({ added: 1, unchanged: 9 });
  });

  it('loses nothing where only LevelDB will not open', async () => {
    for (const name of filesUnder(at('index/db')))
      if (/MANIFEST|CURRENT/.test(name)) rmSync(at('index/db', name));
    const opened = openIndexer(at('index'));
    expect(await opened.indexer.check({ repair: true })).to.deep.include({ ok: true, lost: [] });
    expect([await answers(opened), opened.calls]).to.deep.equal([sound, []]);
  });

  it('gives up the model, and only that, where its trie is damaged', async () => {
    await loseRecords(/^trie/);
    const opened = openIndexer(at('index'));
    expect((await opened.indexer.check({ repair: true })).lost).to.deep.equal([
      'the trained model: run "pdmr-engine train"',
    ]);
    expect(await answers(opened)).to.deep.equal({ ...sound, model: [] });
  });

  it('keeps its settings and sources where the manifest is lost', async () => {
    await loseRecords(/^manifest/);
    const { indexer, corpus } = openIndexer(at('index'));
    expect(await indexer.check({ repair: true })).to.include({ ok: true });
    expect(await contentOf(corpus, WORDS)).to.deep.equal(sound.content);
    expect(await indexer.index([])).to.include({ unchanged: 10 });
  });

  it('goes on reporting damage until an interrupted repair is finished', async () => {
    await loseRecords(/^guide-pages/);
    const failing = openIndexer(at('index'), { onCall: () => expect.fail('offline') });
    await failureOf(() => failing.indexer.check({ repair: true }));
    const opened = openIndexer(at('index'));
    expect((await failureOf(() => answers(opened))).code).to.equal('INDEX_DAMAGED');
    expect(await opened.indexer.check({ repair: true })).to.include({ ok: true });
    expect(await answers(opened)).to.deep.equal(sound);
  });

  it('is refused a snapshot, which a sound one gives whole', async () => {
    writeFiles(at(), { 'hub/config.json': '{}' });
    const { indexer } = openIndexer(at('index'));
    await indexer.snapshot(at('copy'), [{ folder: at('hub'), relativePath: 'org--model/abc' }]);
    expect(await answers(openIndexer(at('copy')))).to.deep.equal(sound);
    expect(existsSync(at('copy/models/org--model/abc/config.json'))).to.equal(true);
    expect((await failureOf(() => indexer.snapshot(at('hub')))).code).to.equal('BAD_USAGE');
    await loseRecords(/^names/);
    expect((await failureOf(() => indexer.snapshot(at('second')))).code).to.equal('INDEX_DAMAGED');
    expect(existsSync(at('second'))).to.equal(false);
  });
});
