import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { expect } from 'chai';
import { Level } from 'level';
import { defineTable, Spool, Store } from '../../storage/index.js';
import { verifyStore } from '../../storage/verify.js';
import { filesUnder, useTemporaryFolder, writeFiles } from '../support/indexing.js';
import { failureOf } from '../support/plugins.js';

const THINGS = defineTable('things');
const codeOf = async (work) => (await failureOf(work)).code;

describe('Store', () => {
  const at = useTemporaryFolder();
  let store;
  beforeEach(() => void (store = new Store(at('index'))));
  const put = (key, value) => store.write((tx) => tx.put(THINGS, key, value));
  const get = (key) => store.read((view) => view.get(THINGS, key));
  const keys = (options) =>
    store.read(async (view) => {
      const found = [];
      for await (const [key] of view.scan(THINGS, options)) found.push(key);
      return found;
    });

  it('makes nothing when asked to read an index that is not there', async () => {
    expect(await codeOf(() => get(1))).to.equal('NO_INDEX');
    expect(readdirSync(at())).to.be.empty;
  });

  it('never takes over a folder or file that is something else', async () => {
    writeFiles(at(), { 'index/COMMIT': 'mine', file: 'mine' });
    expect(await codeOf(() => put(1, 1))).to.equal('BAD_USAGE');
    expect(await codeOf(() => new Store(at('file')).lock('ingest'))).to.equal('BAD_USAGE');
    expect(filesUnder(at())).to.deep.equal(['file', 'index/COMMIT']);
  });

  it('refuses a newer format and touches nothing', async () => {
    await put(1, 1);
    writeFileSync(at('index/pdmr-index.json'), '{"format": 99, "more": true}');
    const bytes = () => filesUnder(at()).map((name) => [name, readFileSync(at(name))]);
    const before = bytes();
    for (const work of [
      () => get(1),
      () => put(1, 2),
      () => store.lock('training'),
      () => store.files.write('a', []),
    ]) {
      expect(await codeOf(work)).to.equal('INDEX_TOO_NEW');
    }
    expect(bytes()).to.deep.equal(before);
  });

  it('keeps itself out of git', async () => {
    await put(1, 1);
    expect(readFileSync(at('index/.gitignore'), 'utf8')).to.equal('*\n');
  });

  it('commits all of a write or none', async () => {
    await put(1, 'old');
    const failing = (tx) => {
      tx.put(THINGS, 1, 'new');
      expect(tx.get(THINGS, 1)).to.equal('new');
      throw new Error('no');
    };
    expect((await failureOf(() => store.write(failing))).message).to.equal('no');
    expect([await get(1), store.lastCommit()]).to.deep.equal(['old', 1]);
  });

  it('scans and clears by whole key parts, with numbers in order', async () => {
    const all = [
      ['a', 2],
      ['a', 10],
      ['a",', 1],
      ['ab', 1],
      ['\ud800', 1],
    ];
    await store.write((tx) => all.toReversed().forEach((key) => tx.put(THINGS, key, true)));
    expect(await keys({ prefix: ['a'] })).to.deep.equal(all.slice(0, 2));
    await store.clear(THINGS, ['a']);
    expect(await keys()).to.have.deep.members(all.slice(2));
    expect(await store.read((view) => verifyStore(view, store.files))).to.be.empty;
  });

  it('keeps a read on its commit while a write inside it goes through', async () => {
    await put(1, 'old');
    const seen = await store.read(async (view) => {
      await put(1, 'new');
      return [view.get(THINGS, 1), await get(1)];
    });
    expect(seen).to.deep.equal(['old', 'new']);
  });

  it('loses no update among writers that spell the path differently', async () => {
    await put(1, 0);
    symlinkSync(at('index'), at('link'));
    const stores = [store, new Store(at('link')), new Store(`${at('index')}/../index/`)];
    const add = (i) => stores[i % 3].write((tx) => tx.put(THINGS, 1, tx.get(THINGS, 1) + 1));
    await Promise.all(Array.from({ length: 12 }, (_, i) => Promise.all([add(i), get(1)])));
    expect(await get(1)).to.equal(12);
  });

  it('lets a long read go on beside writes and the removal of its files', async () => {
    const file = await store.files.write('weights', [Buffer.from('abc')]);
    await store.write((tx) => tx.update({ files: [file] }));
    await store.readAtLength(async (view, files) => {
      await store.write((tx) => tx.update({ files: [] }));
      await store.files.removeExcept([]);
      expect(`${await files.read(view.manifest.files[0])}`).to.equal('abc');
    });
    expect([...readdirSync(at('index/files')), ...readdirSync(at('index/scratch'))]).to.be.empty;
  });

  it('notices a record that is lost, or replaced by an older version', async () => {
    const raw = async (use) => {
      const database = new Level(at('index/db'), { valueEncoding: 'buffer' });
      return use(database).finally(() => database.close());
    };
    await put('a', 'old');
    const old = await raw((database) => database.get('things:"a"'));
    const seal = await put('a', 'new');
    const findings = () =>
      store.read(async (view) => [
        (await failureOf(() => view.require(THINGS, 'a', seal))).problem,
        ...(await verifyStore(view, store.files)),
      ]);
    await raw((database) => database.put('things:"a"', old));
    expect(await findings()).to.deep.equal([
      'record "things:a" is out of date',
      'the table "things" holds an outdated record',
    ]);
    await raw((database) => database.del('things:"a"'));
    expect(await findings()).to.deep.equal([
      'record "things:a" is missing',
      'the table "things" has 0 of its 1 records',
    ]);
  });

  it('notices that the log has lost the last commit', async () => {
    await put(1, 'old');
    await put(1, 'new');
    truncateSync(
      at(
        'index/db',
        readdirSync(at('index/db')).find((name) => name.endsWith('.log')),
      ),
      20,
    );
    expect((await failureOf(() => get(1))).message).to.include('1 of its 2 commits');
  });

  it('accepts a commit that a kill kept from being acknowledged', async () => {
    await put(1, 'old');
    cpSync(at('index/COMMIT'), at('saved'));
    await put(1, 'new');
    cpSync(at('saved'), at('index/COMMIT'));
    expect([await get(1), store.lastCommit()]).to.deep.equal(['new', 2]);
  });

  it('keeps the tables of a database that has lost its CURRENT file', async () => {
    await put(1, 1);
    await get(1);
    rmSync(at('index/db/CURRENT'));
    expect(await codeOf(() => put(2, 2))).to.equal('INDEX_DAMAGED');
    expect(readdirSync(at('index/db')).filter((name) => name.endsWith('.ldb'))).to.have.length(1);
  });

  describe('files', () => {
    const rows = (fill) => Array.from({ length: 3 }, (_, i) => new Uint8Array(8).fill(fill + i));

    it('keeps two versions of one name apart, and removes only what is not named', async () => {
      const [first, second] = [
        await store.files.writeRows('e', 8, rows(1)),
        await store.files.writeRows('e', 8, rows(5)),
      ];
      expect(first.checksum).not.to.equal(second.checksum);
      await store.files.removeExcept([first]);
      const reader = store.files.openRows(first);
      expect([0, 1, 2].map(reader.read)).to.deep.equal(rows(1));
      reader.close();
      expect(await codeOf(() => store.files.read(second))).to.equal('INDEX_DAMAGED');
    });

    it('reports a flipped byte in the row that holds it, and a cut file', async () => {
      const ref = await store.files.writeRows('e', 8, rows(1));
      const bytes = await store.files.read(ref);
      bytes[13] ^= 1;
      writeFileSync(store.files.pathOf(ref), bytes);
      const reader = store.files.openRows(ref);
      expect(reader.read(0)).to.deep.equal(rows(1)[0]);
      expect(await codeOf(() => reader.read(1))).to.equal('INDEX_DAMAGED');
      reader.close();
      expect(await codeOf(() => store.files.read(ref))).to.equal('INDEX_DAMAGED');
      truncateSync(store.files.pathOf(ref), 24);
      expect(await codeOf(() => store.files.openRows(ref))).to.equal('INDEX_DAMAGED');
    });

    it('leaves nothing of a write that fails', async () => {
      function* chunks() {
        yield Buffer.from('a');
        throw new Error('no');
      }
      expect((await failureOf(() => store.files.write('w', chunks()))).message).to.equal('no');
      expect(readdirSync(at('index/files'))).to.be.empty;
    });
  });

  describe('spool', () => {
    it('resumes up to a torn record', () => {
      mkdirSync(at('index'));
      const first = Spool.resumable(at('index'));
      for (const key of ['a', 'b']) first.set(key, key.repeat(50));
      first.keep();
      truncateSync(at('index/spool'), 100);
      const second = Spool.resumable(at('index'));
      expect([second.get('a'), second.has('b')]).to.deep.equal(['a'.repeat(50), false]);
      second.discard();
      expect(existsSync(at('index/spool'))).to.equal(false);
    });

    it('spills to a file that has no name', () => {
      const spool = Spool.temporary(at());
      for (let i = 0; i < 10; i++) spool.set(`${i}`, Buffer.alloc(1 << 20, i));
      expect([spool.get('3')[0], spool.get('9')[0], readdirSync(at())]).to.deep.equal([3, 9, []]);
      spool.discard();
    });
  });
});
