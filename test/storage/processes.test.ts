import { chmodSync, readdirSync, writeFileSync } from 'node:fs';
import { expect } from 'chai';
import { Store } from '../../storage/index.js';
import { verifyStore } from '../../storage/verify.js';
import { COUNTERS, increment, startProcess } from '../support/index-process.js';
import { filesUnder, useTemporaryFolder } from '../support/indexing.js';
import { failureOf } from '../support/plugins.js';

describe('a store shared by processes', () => {
  let store;
  const started = [];
  afterEach(() => Promise.all(started.splice(0).map((child) => child.kill())));
  const at = useTemporaryFolder();
  const start = (role, ...args) => started[started.push(startProcess(role, at('index'), ...args)) - 1];
  beforeEach(() => increment((store = new Store(at('index')))));

  it('refuses a second trainer, makes a second ingest wait, and frees both locks on a kill', async () => {
    const holders = [start('lock', 'training'), start('lock', 'ingest')];
    for (const holder of holders) await holder.until(Boolean);
    expect((await failureOf(() => store.lock('training'))).code).to.equal('INDEX_BUSY');
    const stop = new AbortController();
    const aborted = await failureOf(() =>
      store.lock('ingest', { signal: stop.signal, onWait: () => stop.abort() }),
    );
    expect(aborted.code).to.equal('ABORTED');

    let killed;
    const ingest = await store.lock('ingest', {
      onWait: () => (killed = Promise.all(holders.map(({ kill }) => kill()))),
    });
    expect(await killed).to.have.length(2);
    const training = await store.lock('training');
    expect((await failureOf(() => new Store(at('index')).lock('training'))).code).to.equal('INDEX_BUSY');
    await Promise.all([ingest.release(), training.release()]);
  });

  it('takes a lock whose own files are damaged', async () => {
    await (await store.lock('training')).release();
    writeFileSync(at('index/locks/training/CURRENT'), 'junk');
    const lock = await store.lock('training');
    expect((await failureOf(() => store.lock('training'))).code).to.equal('INDEX_BUSY');
    await lock.release();
  });

  it('gives a writer and two ever-busy servers their turns', async () => {
    const servers = [start('server'), start('server')];
    for (const server of servers) await server.until(Boolean);
    for (let i = 0; i < 5; i++) await increment(store);
    for (const server of servers) await server.until((line) => line === '6');
    expect(store.lastCommit()).to.equal(6);
  });

  it('keeps every acknowledged commit of writers that are killed', async () => {
    const writers = [start('writer'), start('writer')];
    for (const writer of writers) await writer.until((_, i) => i >= 10);
    for (const writer of writers) await writer.kill();
    const acknowledged = writers.flatMap(({ lines }) => lines.map(Number));
    expect(new Set(acknowledged).size).to.equal(acknowledged.length);
    await store.read(async (view) => {
      expect(view.get(COUNTERS, 'a'))
        .to.be.at.least(Math.max(...acknowledged))
        .and.equal(view.get(COUNTERS, 'b'));
      expect(await verifyStore(view, store.files)).to.be.empty;
    });
  });

  it('is read, and left as it is, by a user who cannot write to it', async function () {
    if (process.platform === 'win32') this.skip();
    const setRights = (mode) =>
      ['', ...readdirSync(at(), { recursive: true })].forEach((name) => chmodSync(at(name), mode));
    const before = filesUnder(at());
    setRights(0o555);
    const stranger = start('stranger');
    await stranger.ended;
    setRights(0o755);
    expect(stranger.lines).to.deep.equal(['[1,"READ_ONLY"]']);
    expect(filesUnder(at())).to.deep.equal(before);
  });
});
