import { once } from 'node:events';
import { connect } from 'node:net';
import { expect } from 'chai';
import fc from 'fast-check';
import { checkAccess } from '../../../bin/serve/access.js';
import { createApp } from '../../../bin/serve/app.js';
import { openEngine } from '../../../index.js';
import { Sandbox } from '../../support/cli.js';
import { DOCUMENTS, idsOf, serve } from '../../support/served.js';
import { tinyBackbone } from '../../support/tiny-backbone.js';

const TOKEN = 'a-token-for-this-test';

describe('the HTTP API', () => {
  const sandbox = new Sandbox();
  const servers = [];
  let engine, reader, writer;
  const start = async (options = {}, served = engine) => {
    servers.push(await serve(served, options));
    return servers.at(-1);
  };

  before(async () => {
    const settings = { backbone: tinyBackbone(), guides: ['bm25'] };
    engine = await openEngine({ index: sandbox.path('.pdmr'), settings });
    await engine.add(DOCUMENTS);
    [reader, writer] = [await start(), await start({ writable: true })];
  });

  after(async () => {
    await Promise.all(servers.map((server) => server.close()));
    await engine.close();
  });

  it('answers as the engine does, by GET, by POST and in a batch', async () => {
    const { results } = await engine.search('water puncture', { k: 2, explain: true });
    const options = { k: 2, explain: true };
    expect(results[0].title).to.equal('Flat tyres');
    expect((await reader.send('/search?q=water+puncture&k=2&explain=true')).body.results).to.eql(results);
    expect((await reader.post('/search', { query: 'water puncture', ...options })).body.results).to.eql(
      results,
    );
    const { body } = await reader.post('/search/batch', { queries: ['zebra', 'water puncture'], ...options });
    expect(body.queries.map(({ weak }) => weak)).to.eql([true, false]);
    expect(body.queries[1].results).to.eql(results);
  });

  it('filters, pages and matches a prefix', async () => {
    const ids = async (parameters) => idsOf((await reader.send(`/search?${parameters}`)).body);
    expect(await ids('q=water&filter=team=kitchen')).to.have.members(['kitchen/tea.md', 'kitchen/rice.md']);
    expect(await ids('q=water&filter=team=kitchen&filter=team=garage&filter=id=*/tea.*')).to.eql([
      'kitchen/tea.md',
    ]);
    expect([...(await ids('q=water&k=1')), ...(await ids('q=water&k=2&offset=1'))]).to.eql(
      await ids('q=water&k=3'),
    );
    expect(await ids('q=water&offset=9')).to.eql([]);
    const { body } = await reader.send('/search?q=recei&prefix=true');
    expect([body.weak, body.results[0].id]).to.eql([false, 'tax']);
    expect((await reader.send('/search?q=recei&prefix=false')).body.weak).to.equal(true);
  });

  it('gives each of many concurrent clients its own answer', async () => {
    const words = ['steep', 'grains', 'puncture', 'receipt'];
    const answers = await Promise.all(
      Array.from({ length: 48 }, (_, i) => reader.send(`/search?k=1&q=${words[i % 4]}`)),
    );
    answers.forEach(({ body }, i) => expect(idsOf(body)).to.eql([DOCUMENTS[i % 4].id]));
  });

  it('adds, gets, labels and removes a document', async () => {
    const document = {
      id: '../a/%2F b?#😀',
      title: 'Owls',
      text: 'Owls hunt voles at dusk.',
      metadata: { n: [1] },
    };
    const path = `/documents?${new URLSearchParams({ id: document.id })}`;
    expect((await writer.post('/documents', { documents: [document] })).body.added).to.equal(1);
    expect((await reader.send(path)).body).to.deep.include(document);
    const labels = [{ query: 'nocturnal birds', document: document.id }];
    expect((await writer.post('/labels', { labels })).body).to.eql({ added: 1, unknown: 0 });
    expect((await reader.send('/status')).body).to.include({ documents: 5, labels: 1, writable: false });
    expect((await writer.send(path, { method: 'DELETE' })).body).to.eql({ removed: 1 });
    expect((await reader.send(path)).status).to.equal(404);
  });

  it('is read-only by default', async () => {
    const answers = [
      await reader.post('/documents', { documents: [{ id: 'new', text: 'Text.' }] }),
      await reader.post('/labels', { labels: [{ query: 'money', document: 'tax' }] }),
      await reader.send('/documents?id=tax', { method: 'DELETE' }),
    ];
    for (const { status, body } of answers) expect([status, body.error.code]).to.eql([403, 'READ_ONLY']);
    expect((await engine.status()).documents).to.equal(DOCUMENTS.length);
  });

  it('reads no path that a request names', async () => {
    sandbox.write({ 'labels.jsonl': '{"query": "money", "document": "tax"}\n' });
    const file = sandbox.path('labels.jsonl');
    expect((await writer.post('/labels', { labels: [file] })).status).to.equal(400);
    for (const path of [
      `/documents?id=${file}`,
      '/page/../app.ts',
      '/page/%2e%2e%2fapp.ts',
      '/page/tsconfig.json',
    ])
      expect((await writer.send(path)).status, path).to.equal(404);
  });

  it('answers malformed requests with 4xx and one line', async () => {
    const headers = { 'content-type': 'application/json' };
    const post = (body) => ({ method: 'POST', headers, body });
    const deep = `{"documents":[{"id":"a","text":"b","metadata":{"a":${'['.repeat(20_000)}${']'.repeat(20_000)}}}]}`;
    const cases: [number, string, object?][] = [
      ...[
        '',
        'q=',
        'q=+',
        'q=a&q=b',
        'q=a&k=0',
        'q=a&k=',
        'q=a&k=1.5',
        'q=a&k=10000&offset=1',
        'q=a&filter=x',
      ]
        .concat(['q=a&kk=1', 'q=a&ranking=x', 'q=a&decoding=', 'q=a&rerank=maybe', `q=${'a'.repeat(10_001)}`])
        .map((parameters): [number, string] => [400, `/search?${parameters}`]),
      [409, '/search?q=a&ranking=model'],
      [400, '/search', post('{"query":')],
      [400, '/search', post('null')],
      [400, '/search', { method: 'POST' }],
      [415, '/search', { method: 'POST', headers: { 'content-type': 'text/plain' }, body: '{"query":"a"}' }],
      [400, '/search/batch', post('{"queries":["a",""]}')],
      [400, '/documents', post('{"documents":[{"id":"a"}]}')],
      [400, '/documents', post(deep)],
      [400, '/labels', post('{"labels":[{"query":"a","document":"nowhere"}]}')],
      [405, '/search', { method: 'PUT' }],
      [404, '/%ff'],
    ];
    for (const [expected, path, options] of cases) {
      const { status, body } = await writer.send(path, options);
      expect(status, `${path.slice(0, 50)} ${JSON.stringify(body)}`).to.equal(expected);
      expect(body.error.message).to.match(/^.+$/);
    }
    expect(writer.logged).to.eql([]);
  });

  it('never fails on any JSON', async () => {
    const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string());
    const filter = fc.oneof(fc.jsonValue(), fc.dictionary(fc.constantFrom('id', 'path', 'team'), text));
    const search = fc.record({ query: text, prefix: fc.boolean(), filter }, { requiredKeys: ['query'] });
    const property = fc.asyncProperty(fc.oneof(search, search, fc.jsonValue()), async (json) => {
      expect((await reader.post('/search', json)).status, reader.logged.join()).to.be.oneOf([200, 400]);
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it('survives broken HTTP and a client that leaves in mid-body', async () => {
    const { port, host } = new URL(writer.url);
    const head = `POST /search HTTP/1.1\r\nHost: ${host}\r\nContent-Type: application/json\r\n`;
    for (const text of [
      'nonsense\r\n\r\n',
      'GET / HTTP/1.1\r\nHost: [\r\n\r\n',
      `${head}Content-Length: 99\r\n\r\n{`,
      `${head}Transfer-Encoding: chunked\r\n\r\nzz\r\n`,
    ]) {
      const reply = await connect(Number(port), '127.0.0.1').end(text).toArray();
      expect(reply.join('')).to.match(/^HTTP\/1.1 4/);
    }
    expect((await writer.send('/health')).body).to.eql({ ok: true });
    expect(writer.logged).to.eql([]);
  });

  it('refuses a large body, whether or not its length is declared', async () => {
    for (const headers of [{}, { 'transfer-encoding': 'chunked' }]) {
      const post = async (query) =>
        (await reader.send('/search', { method: 'POST', headers, json: { query } })).status;
      expect([await post('tea'), await post('a'.repeat(100_000))]).to.eql([200, 413]);
    }
  });

  it('refuses when the queue is full, and answers what it has admitted before it closes', async () => {
    const events = new EventTarget();
    const searchMany = async (...given) => {
      events.dispatchEvent(new Event('entered'));
      await once(events, 'released');
      return engine.searchMany(...given);
    };
    const server = await serve({ searchMany }, { maxQueue: 1 });
    const admitted = server.send('/search?q=steep');
    await once(events, 'entered');
    const refused = await server.send('/search?q=steep');
    expect([refused.status, refused.headers['retry-after']]).to.eql([429, '1']);
    expect((await server.send('/health')).status).to.equal(200);
    const closed = server.close();
    events.dispatchEvent(new Event('released'));
    expect(idsOf((await admitted).body)[0]).to.equal('kitchen/tea.md');
    await closed;
  });

  it('keeps the cause of an unexpected failure for its log', async () => {
    const server = await start({}, { get: () => Promise.reject(new Error('a private detail')) });
    const { status, body } = await server.send('/documents?id=tax');
    expect([status, JSON.stringify(body).includes('private')]).to.eql([500, false]);
    expect(server.logged).to.eql(['GET /documents failed: a private detail']);
  });

  it('checks Host and Origin', async () => {
    const open = await start({ allowedHosts: ['search.example'], allowedOrigins: ['https://app.example'] });
    const status = async (server, headers) => (await server.send('/status', { headers })).status;
    for (const host of ['localhost:1', 'LOCALHOST', '[::1]:80', '127.0.0.1'])
      expect(await status(reader, { host }), host).to.equal(200);
    expect(await status(reader, { origin: reader.url })).to.equal(200);
    const foreign = [{ host: 'search.example' }, { origin: 'https://app.example' }];
    const never = [
      { host: '127.0.0.1.example' },
      { host: '192.0.2.1' },
      { origin: 'null' },
      { origin: writer.url },
      { 'sec-fetch-site': 'cross-site' },
    ];
    for (const headers of [...foreign, ...never])
      expect(await status(reader, headers), JSON.stringify(headers)).to.equal(403);
    for (const headers of never) expect(await status(open, headers)).to.equal(403);
    for (const headers of foreign) expect(await status(open, headers)).to.equal(200);
    const preflight = await open.send('/search', { method: 'OPTIONS', headers: foreign[1] });
    expect(preflight.headers['access-control-allow-origin']).to.equal('https://app.example');
  });

  it('takes any address but no unknown name as Host beyond loopback, given a sound token', async () => {
    const access = { host: '0.0.0.0', token: TOKEN, allowedHosts: [], allowedOrigins: [] };
    const app = createApp(engine, access);
    const status = async (host) => (await app.request('/health', { headers: { host } })).status;
    expect([await status('192.0.2.1:7367'), await status('search.example')]).to.eql([200, 403]);
    checkAccess(access);
    for (const change of [
      { token: '' },
      { token: 'short' },
      { token: undefined, host: '' },
      { allowedOrigins: ['*'] },
    ])
      expect(() => checkAccess({ ...access, ...change }))
        .to.throw()
        .with.property('code', 'BAD_USAGE');
  });

  it('demands the token for everything that shows the index', async () => {
    const server = await start({ token: TOKEN, writable: true });
    const status = async (path, options?) => (await server.send(path, options)).status;
    const { paths } = (await server.send('/openapi.json')).body;
    for (const [path, methods] of Object.entries<object>(paths)) {
      for (const method of Object.keys(methods))
        expect(await status(path, { method }), path).to.equal(path === '/health' ? 200 : 401);
    }
    const withToken = (token) => status('/status', { headers: { authorization: `Bearer ${token}` } });
    expect([await withToken(TOKEN), await withToken(`${TOKEN}x`), await withToken('')]).to.eql([
      200, 401, 401,
    ]);
  });

  it('describes itself with the limits that it enforces', async () => {
    const { paths } = (await reader.send('/openapi.json')).body;
    expect(paths).to.have.all.keys('/search', '/search/batch', '/documents', '/labels', '/status', '/health');
    const { parameters } = paths['/search'].get;
    expect(parameters.filter(({ required }) => required).map(({ name }) => name)).to.eql(['q']);
    const schemas = Object.fromEntries(parameters.map(({ name, schema }) => [name, schema]));
    expect(schemas.k).to.include({ type: 'integer', minimum: 1, maximum: 10_000, default: 10 });
    expect([schemas.rerank.type, schemas.filter.type]).to.eql(['boolean', 'array']);
  });

  it('serves the page under a strict policy, and no path of the machine in its status', async () => {
    const { headers, body } = await reader.send('/');
    expect(headers['content-security-policy']).to.include("default-src 'none'").and.not.include('unsafe');
    for (const [, path] of body.matchAll(/"(page\/[^"]+)"/g))
      expect((await reader.send(`/${path}`)).status).to.equal(200);
    expect(JSON.stringify((await reader.send('/status')).body)).not.to.include(tinyBackbone());
  });
});
