import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { decodeSafetensors, encodeSafetensors } from '../../../core/model/safetensors.js';
import { openEngine } from '../../../index.js';
import { DOCUMENTS, SMALL_PAPER } from '../../support/small-beir.js';
import { writeTinyBackbone } from '../../support/tiny-backbone.js';

describe('export and import', () => {
  const folder = mkdtempSync(join(tmpdir(), 'pdmr-exchange-'));
  const at = (name) => join(folder, name);
  const lines = (name) =>
    readFileSync(at(name), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const failureOf = (promise) =>
    promise.then(
      () => expect.fail('It was not refused.'),
      (error) => error,
    );
  const ranked = async (engine) =>
    (await engine.search('apple price')).results.map(({ id, score }) => [id, score]);
  const engines = [];
  let trained, untrained;

  async function indexed(name, documents, settings: object = SMALL_PAPER) {
    const engine = await openEngine({
      index: at(name),
      settings: { backbone: at('backbone'), ...settings },
      threads: 1,
      device: 'cpu',
    });
    engines.push(engine);
    await engine.add(documents);
    return engine;
  }

  before(async () => {
    const config = join(writeTinyBackbone(at('backbone'), { gated: false }), 'config.json');
    writeFileSync(config, readFileSync(config, 'utf8').replace('{', '{"initializer_factor": 1.0,'));
    trained = await indexed('trained', DOCUMENTS);
    untrained = await indexed('untrained', DOCUMENTS.toReversed());
    await trained.train({ steps: 2 });
    await trained.export({ model: at('model') });
  });
  after(async () => {
    await Promise.all(engines.map((engine) => engine.close()));
    rmSync(folder, { recursive: true, force: true });
  });

  it("writes one epoch with the paper's weights, and targets that the identifier map holds, before any training", async () => {
    const result = await untrained.export({
      examples: at('e.jsonl'),
      identifiers: at('i.jsonl'),
      model: at('start'),
    });
    expect(result).to.deep.equal({ model: { trained: false }, identifiers: 24, examples: 24 * 8 });
    const documentOf = new Map(lines('i.jsonl').map(({ tokens, document }) => [`${tokens}`, document]));
    expect(documentOf.size).to.equal(24);
    expect(lines('i.jsonl')[0]).to.deep.include({
      document: 'apple',
      passages: [0],
      text: 'apple guide<extra_id_0> Price</s>',
    });
    for (const { document, targets } of lines('e.jsonl')) {
      expect(targets.map(({ weight }) => weight)).to.deep.equal([0.6, 0.4]);
      expect(targets.map(({ tokens }) => documentOf.get(`${tokens}`))).to.deep.equal([document, document]);
    }
    expect(JSON.parse(readFileSync(at('start/config.json'), 'utf8'))).to.include({ eos_token_id: 1 });
    expect(readFileSync(at('start/config.json'), 'utf8')).to.include('"initializer_factor": 1.0');
    expect((await untrained.status()).training).to.equal(null);
  });

  it('ranks alike after an import into an index that read the documents in another order, and trains on', async () => {
    await untrained.import(at('model'));
    expect(await ranked(untrained)).to.deep.equal(await ranked(trained));
    expect(await untrained.status()).to.include({ untrained: 0 });
    expect((await untrained.train()).steps).to.equal(0);
    expect((await untrained.train({ steps: 1 })).steps).to.equal(1);
  });

  it('refuses a model that was exported for other identifiers', async () => {
    const other = await indexed('other', [{ ...DOCUMENTS[0], title: 'pear guide' }, ...DOCUMENTS.slice(1)]);
    expect((await failureOf(other.import(at('model')))).message).to.include('other identifiers');
    expect((await failureOf(other.import(at('backbone')))).message).to.include('pdmr-export.json');
  });

  it('refuses weights that are missing or not finite, and keeps its model', async () => {
    const before = await ranked(trained);
    await trained.export({ model: at('broken') });
    const name = 'encoder.final_layer_norm.weight';
    const { [name]: norm, ...rest } = decodeSafetensors(readFileSync(at('broken/model.safetensors')));
    for (const weights of [rest, { ...rest, [name]: { ...norm, data: norm.data.map(() => NaN) } }]) {
      writeFileSync(at('broken/model.safetensors'), Buffer.concat(encodeSafetensors(weights)));
      expect((await failureOf(trained.import(at('broken')))).message).to.include(name);
    }
    expect(await ranked(trained)).to.deep.equal(before);
  });

  it('refuses a model with edge vectors, or a folder in use, before it writes anything', async () => {
    const engine = await indexed('default', DOCUMENTS, { guides: [] });
    expect(
      (await failureOf(engine.export({ model: at('no'), identifiers: at('no.jsonl') }))).message,
    ).to.include('edge vectors');
    expect(
      (await failureOf(trained.export({ model: at('model'), identifiers: at('no.jsonl') }))).code,
    ).to.equal('BAD_USAGE');
    expect(existsSync(at('no')) || existsSync(at('no.jsonl'))).to.equal(false);
  });
});
