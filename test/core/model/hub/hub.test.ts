import { createHash } from 'node:crypto';
import { once } from 'node:events';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { cacheRoot, resolveModel } from '../../../../core/model/hub/index.js';

const COMMIT = 'a'.repeat(40);
const WEIGHTS = 'model.safetensors';
const MODEL = { 'config.json': '{"a":1}', 'tokenizer.json': '{"b":2}', [WEIGHTS]: 'w'.repeat(200_000) };

const checksum = (file, text) =>
  file.endsWith('.safetensors')
    ? createHash('sha256').update(text).digest('hex')
    : createHash('sha1').update(`blob ${text.length}\0${text}`).digest('hex');

async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { server, url: `http://127.0.0.1:${(server.address() as any).port}` };
}

async function failure(promise) {
  return promise.then(
    () => expect.fail('it resolved'),
    (error) => error,
  );
}

describe('resolveModel', () => {
  const environment = { ...process.env };
  let home, hub, store, files, commit, requests, storeTokens, sendWeights;

  // Like the real hub, this one redirects to another host for weights and names their checksum on the redirect.
  beforeEach(async () => {
    [files, commit, requests, storeTokens] = [{ ...MODEL }, COMMIT, [], []];
    sendWeights = (response, text) => response.end(text);
    store = await listen((request, response) => {
      storeTokens.push(request.headers.authorization);
      const text = files[request.url.slice(1)];
      response.writeHead(200, { 'content-length': text.length, etag: `"${'f'.repeat(64)}"` });
      if (request.method === 'HEAD') response.end();
      else sendWeights(response, text);
    });
    hub = await listen((request, response) => {
      const [, revision, file] = /^\/acme\/model\/resolve\/([^/]+)\/(.+)$/.exec(request.url) ?? [];
      requests.push({ revision, token: request.headers.authorization });
      if (!files[file]) return response.writeHead(404).end();
      const etag = `"${checksum(file, files[file])}"`;
      response.setHeader('x-repo-commit', commit);
      if (!file.endsWith('.safetensors')) return response.writeHead(200, { etag }).end(files[file]);
      response.writeHead(302, { 'x-linked-etag': etag, location: `${store.url}/${file}` }).end();
    });
    home = mkdtempSync(join(tmpdir(), 'pdmr-hub-'));
    Object.assign(process.env, {
      HF_HOME: home,
      HF_ENDPOINT: hub.url,
      HF_TOKEN: 'secret',
      HF_HUB_OFFLINE: '',
    });
  });

  afterEach(() => {
    for (const { server } of [hub, store]) server.close().closeAllConnections();
    for (const key of Object.keys(process.env)) if (!(key in environment)) delete process.env[key];
    Object.assign(process.env, environment);
    rmSync(home, { recursive: true });
  });

  it('downloads from one commit, reports progress and keeps the token from other hosts', async () => {
    const events = [];
    const model = await resolveModel('acme/model', { report: (event) => events.push(event) });
    expect(model.revision).to.equal(COMMIT);
    expect(readFileSync(model.weights[0], 'utf8')).to.equal(MODEL[WEIGHTS]);
    expect(new Set(requests.slice(1).map(({ revision }) => revision))).to.deep.equal(new Set([COMMIT]));
    expect(events.at(-1)).to.include({
      type: 'download',
      file: WEIGHTS,
      bytes: 200_000,
      totalBytes: 200_000,
    });
    expect(requests[0].token).to.equal('Bearer secret');
    expect(storeTokens).to.deep.equal([undefined, undefined]);
  });

  it('makes no request for a cached model, even after the branch has moved', async () => {
    const first = await resolveModel('acme/model');
    [commit, requests] = ['b'.repeat(40), []];
    expect(await resolveModel('acme/model')).to.deep.equal(first);
    expect((await resolveModel(`acme/model@${COMMIT}`)).folder).to.equal(first.folder);
    expect(requests).to.deep.equal([]);
    expect((await resolveModel('acme/model@v2')).revision).to.equal(commit);
  });

  it('fetches shards, but none whose name leads out of the folder', async () => {
    const index = (shard) =>
      JSON.stringify({ weight_map: { a: '1.safetensors', b: shard, c: '1.safetensors' } });
    Object.assign(files, { [WEIGHTS]: undefined, '1.safetensors': 'one', '2.safetensors': 'two' });
    files['model.safetensors.index.json'] = index('../2.safetensors');
    expect((await failure(resolveModel('acme/model'))).code).to.equal('UNSUPPORTED_MODEL');
    files['model.safetensors.index.json'] = index('2.safetensors');
    const { weights } = await resolveModel('acme/model');
    expect(weights.map((path) => readFileSync(path, 'utf8'))).to.deep.equal(['one', 'two']);
  });

  const faults = {
    'cut off': (response, text) => response.write(text.slice(0, 1000), () => response.destroy()),
    corrupt: (response, text) => response.end(`x${text.slice(1)}`),
    stalled: (response, text) => response.write(text.slice(0, 1000)),
  };
  for (const [name, fault] of Object.entries(faults)) {
    it(`leaves nothing of a ${name} download`, async () => {
      if (name === 'stalled') process.env.HF_HUB_DOWNLOAD_TIMEOUT = '0.5';
      sendWeights = fault;
      const error = await failure(resolveModel('acme/model'));
      expect(error.code).to.equal('DOWNLOAD_FAILED');
      expect(error.message).to.match(/^[^\n]*acme\/model[^\n]*again\.$/);
      expect(readdirSync(cacheRoot())).to.deep.equal([]);
    });
  }

  it('stops on its signal', async () => {
    const controller = new AbortController();
    sendWeights = () => controller.abort();
    expect((await failure(resolveModel('acme/model', { signal: controller.signal }))).code).to.equal(
      'ABORTED',
    );
    expect(readdirSync(cacheRoot())).to.deep.equal([]);
  });

  it('lets several downloads of one model race', async () => {
    const models = await Promise.all([1, 2, 3].map(() => resolveModel('acme/model')));
    expect(new Set(models.map(({ folder }) => folder)).size).to.equal(1);
    expect(readdirSync(cacheRoot())).to.deep.equal(['acme--model']);
  });

  it('fetches a cached model again once a file is cut short', async () => {
    const { weights } = await resolveModel('acme/model');
    truncateSync(weights[0], 10);
    await resolveModel('acme/model');
    expect(readFileSync(weights[0], 'utf8')).to.equal(MODEL[WEIGHTS]);
  });

  it('names the cause for an unknown model, a bad name and offline mode', async () => {
    expect((await failure(resolveModel('acme/other'))).message).to.include('no model acme/other');
    expect((await failure(resolveModel('../nowhere'))).code).to.equal('UNSUPPORTED_MODEL');
    [process.env.HF_HUB_OFFLINE, requests] = ['1', []];
    expect((await failure(resolveModel('acme/model'))).message).to.include('HF_HUB_OFFLINE');
    expect(requests).to.deep.equal([]);
  });

  function localModel() {
    const folder = join(home, 'local');
    mkdirSync(folder);
    for (const [file, text] of Object.entries(MODEL)) writeFileSync(join(folder, file), text);
    return folder;
  }

  it('pins a folder to its content', async () => {
    const folder = localModel();
    const { revision } = await resolveModel(folder);
    expect((await resolveModel(folder, { revision })).folder).to.equal(folder);
    writeFileSync(join(folder, WEIGHTS), 'other');
    expect((await failure(resolveModel(folder, { revision }))).code).to.equal('REBUILD_REQUIRED');
  });

  it('finds copies of hub and folder models in an extra cache, with or without a revision', async () => {
    const extra = join(home, 'snapshot');
    for (const name of ['acme/model', localModel()]) {
      const { folder, cachePath, revision } = await resolveModel(name);
      cpSync(folder, join(extra, cachePath), { recursive: true });
      rmSync(folder, { recursive: true });
      for (const pin of [{}, { revision }]) {
        const copy = await resolveModel(name, { extraCaches: [extra], ...pin });
        expect(copy).to.include({ revision, folder: join(extra, cachePath) });
      }
    }
  });
});
