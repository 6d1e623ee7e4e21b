import { expect } from 'chai';
import { withEngine } from '../bench/support.js';
import { jsonLines, Sandbox } from '../support/cli.js';
import { page, pages, QUERIES, quickSettings } from '../support/small-corpus.js';
import { tinyBackbone } from '../support/tiny-backbone.js';

const READERS = 8;

describe('several processes on one index', () => {
  let sandbox;
  const inLibrary = (use) => withEngine({ index: sandbox.path('.pdmr'), threads: 1 }, use);
  const idsOf = async (engine, ranking) =>
    (await engine.search(QUERIES[0], { k: 100, ranking })).results.map(({ id }) => id);

  before(async () => {
    sandbox = new Sandbox({ 'pages.jsonl': jsonLines(pages(6)) });
    const options = { index: sandbox.path('.pdmr'), settings: quickSettings(tinyBackbone()) };
    await withEngine(options, (engine) => engine.index([sandbox.path('pages.jsonl')]));
  });

  it('takes changes during training, and refuses a second trainer', async () => {
    const trainer = sandbox.start(['train', '--steps', '1000000', '--threads', '1']);
    try {
      await trainer.until('stderr', /loss/);
      const second = await sandbox.run('train', '--steps', '1');
      expect(second.code).to.equal(1);
      expect(second.stderr).to.match(
        /^Error: .* is already being trained\. Wait for that run, or stop it\.\n$/,
      );
      await inLibrary(async (engine) => {
        await engine.add([page(20)]);
        await engine.remove(['page-0']);
      });
      expect(trainer.child.exitCode).to.equal(null);
    } finally {
      trainer.child.kill('SIGINT');
    }
    expect((await trainer.done).stderr).to.include('Training stopped early');

    await inLibrary(async (engine) => {
      expect(await engine.status()).to.include({ documents: 6, untrained: 1 });
      for (const ranking of ['model', 'guides', 'both'])
        expect(await idsOf(engine, ranking)).not.to.include('page-0');
      expect(await idsOf(engine, 'both')).to.include('page-20');
      expect((await engine.check()).problems).to.deep.equal([]);
    });
  });

  it(`answers ${READERS} looping query processes while index commits and training replaces the model`, async () => {
    let isWriting = true;
    const loop = async () => {
      const runs = [];
      while (isWriting)
        runs.push(await sandbox.run('query', QUERIES[0], '-k', '3', '--threads', '1', '--json'));
      return runs;
    };
    const readers = Array.from({ length: READERS }, loop);
    sandbox.write({ 'pages.jsonl': jsonLines([page(1, 1), ...pages(8, 2)]) });
    const writing = sandbox
      .json('index', '--steps', '2', '--threads', '1')
      .finally(() => (isWriting = false));
    const [written, ...runs] = await Promise.all([writing, ...readers]);

    expect(written).to.include({ added: 4, removed: 0 });
    expect(written.training).to.include({ steps: 2, finished: true });
    for (const { code, stdout, stderr } of runs.flat()) {
      expect(code, stdout + stderr).to.equal(0);
      expect(JSON.parse(stdout).results).to.have.length(3);
    }
  });

  it('works on after its last document is removed', () =>
    inLibrary(async (engine) => {
      await engine.remove(await idsOf(engine, 'both'));
      expect(await engine.status()).to.include({ documents: 0, passages: 0 });
      expect(await sandbox.ids(QUERIES[0])).to.deep.equal([]);
      expect((await engine.check()).problems).to.deep.equal([]);

      await engine.add([page(30)]);
      await engine.train({ steps: 1 });
      for (const ranking of ['model', 'both'])
        expect(await idsOf(engine, ranking)).to.deep.equal(['page-30']);
    }));
});
