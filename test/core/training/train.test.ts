import { readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { Level } from 'level';
import { failureOf, libraryFixture, TOPICS } from '../../support/library.js';

describe('training through the library', () => {
  const { open, indexed, answers } = libraryFixture();

  it('learns to generate the identifiers of its documents', async () => {
    const engine = await indexed({ settings: { model: { termWeights: false } } });
    const result = await engine.train({ steps: 80, seed: 1 });
    expect(result).to.include({ steps: 80, examples: 80 * 16, finished: true });
    for (const { id, text } of TOPICS) {
      const [best] = (await engine.search(text.split('. ')[0], { ranking: 'model' })).results;
      expect(best.id).to.equal(id);
    }
    expect(await engine.status()).to.include({ untrained: 0 });
  });

  it('finds a document by its words after one step, even one added later', async () => {
    const engine = await indexed();
    await engine.train({ steps: 1 });
    const kites = { id: 'kites', title: 'Kites', text: 'A kite needs steady wind and a long line.' };
    await engine.add([kites]);
    await engine.train({ steps: 1 });
    for (const { id, text } of [...TOPICS, kites])
      expect((await engine.search(text, { ranking: 'model' })).results[0].id).to.equal(id);
  });

  it('gives a model that has hardly begun next to no say', async () => {
    const engine = await indexed();
    const weightAfter = async (steps) => (
      await engine.train({ steps }),
      (await engine.status()).training.weights.model
    );
    expect(await weightAfter(1)).to.be.closeTo(1e-4, 1e-9);
    expect(await weightAfter(9)).to.equal(0.1);
  });

  it('repeats exactly from a seed, even when stopped and resumed', async () => {
    const [straight, other] = [await indexed(), await indexed()];
    await straight.train({ steps: 12, seed: 3 });
    await other.train({ steps: 12, seed: 4 });

    const stop = new AbortController();
    const stopped = await indexed({
      onProgress: ({ type, step }) => type === 'step' && step === 5 && stop.abort(),
    });
    expect(await stopped.train({ steps: 12, seed: 3, signal: stop.signal })).to.include({
      steps: 5,
      finished: false,
    });
    expect(await stopped.train()).to.include({ steps: 7, finished: true });
    expect(await answers(stopped)).to.deep.equal(await answers(straight));
    expect(await answers(other)).to.not.deep.equal(await answers(straight));
  });

  it('trains only after a change, and for a length that follows it', async () => {
    const engine = await indexed();
    const first = await engine.train();
    expect((await engine.train()).steps).to.equal(0);
    expect((await engine.train({ steps: 3, onlyIfNeeded: true })).steps).to.equal(0);
    await engine.add([{ id: 'kites', title: 'Kites', text: 'A kite needs steady wind and a long line.' }]);
    expect(await engine.status()).to.include({ untrained: 1 });
    expect((await engine.train()).steps).to.be.within(1, first.steps / 3);
    expect(await engine.status()).to.include({ untrained: 0 });
  });

  it('keeps the good checkpoint when the loss stops being finite', async () => {
    const engine = await indexed();
    await engine.train({ steps: 3 });
    const before = await answers(engine);
    const compute = ({ logProbs }, ops) => ops.sum(ops.log(logProbs));
    const apply = (hooks) =>
      hooks.loss.tap('nan', () => ({
        prepare: ({ primary }) => [{ identifier: primary, weight: 1 }],
        compute,
      }));
    const nan = {
      name: 'nan',
      kind: 'loss',
      version: '1.0.0',
      apiVersion: 1,
      outputVersion: 1,
      description: 'Not a number.',
      apply,
    };
    for (const settings of [{ loss: 'nan' }, { loss: 'single-target', training: { learningRate: 1e30 } }]) {
      const broken = await open({ index: engine.folder, plugins: [nan], settings });
      expect(await failureOf(broken.train({ steps: 3 }))).to.include({ code: 'TRAINING_DIVERGED' });
      expect(await answers(engine)).to.deep.equal(before);
    }
    expect(await engine.check()).to.deep.include({ ok: true });
  });

  it('answers from the old model until a rebuilt one is finished', async () => {
    const engine = await indexed();
    await engine.train({ steps: 3 });
    const before = await answers(engine);
    const stop = new AbortController();
    const onProgress = ({ type }) => type === 'step' && stop.abort();
    const rebuilt = await open({
      index: engine.folder,
      settings: { identifier: 'rnid' },
      rebuild: true,
      onProgress,
    });
    await rebuilt.train({ steps: 3, signal: stop.signal });
    expect(await answers(engine)).to.deep.equal(before);
    await rebuilt.train();
    expect(await answers(engine)).to.not.deep.equal(before);
  });

  it('goes on from the old model when a rebuild is given up', async () => {
    const engine = await indexed();
    await engine.train({ steps: 3 });
    const stop = new AbortController();
    const onProgress = ({ type }) => type === 'step' && stop.abort();
    const other = await open({
      index: engine.folder,
      settings: { identifier: 'rnid' },
      rebuild: true,
      onProgress,
    });
    await other.train({ steps: 3, signal: stop.signal });
    const back = await open({ index: engine.folder, settings: { identifier: 'tc-id' }, rebuild: true });
    await back.train({ steps: 1 });
    expect((await back.status()).training.examples).to.equal(4 * 16);
  });

  it('repairs damaged search files from the trained state', async () => {
    const engine = await indexed();
    await engine.train({ steps: 3 });
    const before = await answers(engine);
    const files = join(engine.folder, 'files');
    for (const name of readdirSync(files)) if (!name.includes('state')) truncateSync(join(files, name), 10);
    const repairing = await open({ index: engine.folder });
    expect(await repairing.check({ repair: true })).to.deep.include({ ok: true, lost: [] });
    expect(await answers(repairing)).to.deep.equal(before);
  });

  it('keeps the model where a document is damaged along with its search files', async () => {
    const engine = await indexed();
    await engine.train({ steps: 3 });
    const files = join(engine.folder, 'files');
    for (const name of readdirSync(files)) if (name.endsWith('.rows')) truncateSync(join(files, name), 10);
    const database = new Level(join(engine.folder, 'db'));
    await database.del((await database.keys({ gt: 'texts', limit: 1 }).all())[0]);
    await database.close();
    const repairing = await open({ index: engine.folder });
    expect(await repairing.check({ repair: true })).to.include({ ok: true });
    expect((await repairing.search(TOPICS[1].text, { ranking: 'model' })).results[0].id).to.equal('bikes');
  });

  it('trains on only for settings that have an effect', async () => {
    const model = { softmax: 'vocabulary', branchTokensOnly: false, edgeVectors: false };
    const engine = await indexed({ settings: { model } });
    await engine.train({ steps: 1 });
    const stepsWith = async (settings) =>
      (await (await open({ index: engine.folder, settings })).train({ steps: 1, onlyIfNeeded: true })).steps;
    expect(await stepsWith({ model: { termWeights: false }, training: { sampledChildren: 5 } })).to.equal(0);
    expect(await stepsWith({ training: { learningRate: 0.001 } })).to.equal(1);
  });

  it('never trains on the held-back labels that it fits weights on', async () => {
    const aligned = new Set();
    const apply = (hooks) => hooks.alignment.tap('spy', ({ query }) => (aligned.add(query), [0]));
    const spy = {
      name: 'spy',
      kind: 'alignment',
      version: '1.0.0',
      apiVersion: 1,
      outputVersion: 1,
      description: 'Records.',
      apply,
    };
    const engine = await indexed({ plugins: [spy], settings: { alignment: 'spy' } });
    const labels = TOPICS.flatMap(({ id, text }) =>
      text.split(' ').map((word, at) => ({ query: `${word} ${id} ${at}`, document: id })),
    );
    await engine.train({ steps: 3, labels });
    const { fittedOn } = (await engine.status()).training.weights;
    expect(fittedOn).to.be.within(0.1 * labels.length, 0.3 * labels.length);
    expect(aligned.size + fittedOn).to.equal(labels.length);

    const stop = new AbortController();
    const onProgress = ({ type }) => type === 'step' && stop.abort();
    await (
      await open({ index: engine.folder, plugins: [spy], onProgress })
    ).train({ steps: 3, signal: stop.signal });
    expect((await engine.status()).training.weights.fittedOn, 'after an interruption').to.equal(fittedOn);
  });

  it('runs epochs over generated queries, which it generates once', async () => {
    let calls = 0;
    const generate = ({ document }) => (calls++, [document.title, document.text.slice(0, 20)]);
    const apply = (hooks) => hooks.queryGenerate.tap('twice', generate);
    const twice = {
      name: 'twice',
      kind: 'generator',
      version: '1.0.0',
      apiVersion: 1,
      outputVersion: 1,
      description: 'Two.',
      apply,
    };
    const checkpoints = [];
    const engine = await indexed({
      plugins: [twice],
      settings: {
        preset: 'paper',
        segmentation: 'structural',
        generator: 'twice',
        filter: null,
        guides: [],
        training: { batchSize: TOPICS.length },
      },
      onProgress: ({ type, step }) => type === 'checkpoint' && checkpoints.push(step),
    });
    expect(await failureOf(engine.search('bread'))).to.include({ code: 'NO_MODEL' });
    expect((await engine.train()).steps).to.equal(6);
    expect(checkpoints).to.deep.equal([2, 4, 6]);
    await engine.train({ steps: 1 });
    expect(calls).to.equal(TOPICS.length);
    expect((await engine.search('bread')).results).to.have.length(TOPICS.length);
  });
});
