import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { expect } from 'chai';
import { createTestContext } from '../../../core/plugin-host/conformance.js';
import { resolveEndpoint } from '../../../plugins/llm/endpoint.js';
import { estimateSegmentationTokens } from '../../../plugins/segmentation/llm.js';
import { behaves, says, sendJson, startLlmServer } from '../../support/llm-server.js';
import { failureOf, segmented, usePlugin } from '../../support/plugins.js';

const FIRST = 'Bees store honey in wax combs for the winter.';
const SECOND = 'A "queen" lays up to 2,000 eggs a day.';
const documentOf = (text) => ({ id: 'bees', title: 'Bees', text, metadata: {} });
const document = documentOf(`${FIRST}\n\n${SECOND}`);
const long = documentOf(Array.from({ length: 80 }, (_, i) => `Fact ${i}: ${FIRST}`).join('\n\n'));
const listOf = (...bodies) => JSON.stringify({ passages: bodies.map((body) => ({ title: 'T', body })) });
const fails =
  (status, message = 'no') =>
  (response) =>
    sendJson(response, status, { error: { message } }, { 'retry-after': '0' });
const texts = (passages) => passages.map(({ text }) => text);

describe('LLM segmentation', () => {
  const environment = { ...process.env };
  let server;
  const pipeline = (options, context) =>
    usePlugin('segmentation', 'llm', { baseUrl: server.baseUrl, ...options }, context);
  beforeEach(async () => (server = await startLlmServer()));
  afterEach(async () => {
    for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
    Object.assign(process.env, environment);
    await server.close();
  });

  it('extracts, selects and maps passages back to the source', async () => {
    server.script = [
      says(
        listOf(
          FIRST,
          'dropped',
          'a queen lays up to 2000 eggs a day',
          'Bees do store honey in wax combs for winter',
          'Insects are busy.',
        ),
      ),
      says('{"keep": [5, 1, 3, 4]}'),
    ];
    expect(await pipeline().segment(document)).to.eql([
      { title: 'T', text: FIRST, start: 0, end: FIRST.length },
      { title: 'T', text: SECOND, start: FIRST.length + 2, end: document.text.length },
      { title: 'T', text: 'Insects are busy.' },
    ]);
    const [{ url, body }] = server.requests;
    expect(url).to.equal('/v1/chat/completions');
    expect(body.response_format.json_schema.schema).to.deep.include({
      required: ['passages'],
      additionalProperties: false,
    });
    expect(body.messages[0].content).not.to.include('honey');
    expect(JSON.parse(body.messages[1].content)).to.eql({ title: 'Bees', text: document.text });
  });

  it('strips thinking and code fences, but not a tag that the document holds', async () => {
    const tagged = 'Close with </think> always.';
    const wrappers = [
      (x) => x,
      (x) => `<think>{"a": 1}</think>\n${x}`,
      (x) => `hmm</think>\`\`\`json\n${x}\n\`\`\``,
    ];
    for (const wrap of wrappers) {
      server.script = [says(wrap(listOf(tagged)))];
      expect(texts(await pipeline({ retries: 0 }).segment(documentOf(tagged)))).to.eql([tagged]);
    }
  });

  const troubles = {
    429: [fails(429), /answered 429/],
    500: [fails(500), /answered 500/],
    'a stall': [() => undefined, /no reply came/],
    'a stalled body': [
      (response) => response.writeHead(200, { 'content-type': 'application/json' }).write('{'),
      /no reply came/,
    ],
    truncation: [says(listOf(FIRST), 'length'), /truncated/],
    'broken JSON': [says('{"passages": [{'), /not JSON/],
    'another shape': [says('{"passages": []}'), /schema/],
    'a web page': [
      (response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<p>'),
      /no text/,
    ],
  };
  for (const [name, [step, message]] of Object.entries(troubles)) {
    it(`retries after ${name}, then skips the document and caches nothing`, async () => {
      const context = createTestContext();
      server.otherwise = step;
      const impatient = pipeline({ retries: 1, timeoutSeconds: name.includes('stall') ? 0.1 : 60 }, context);
      const error = await failureOf(() => impatient.segment(document));
      expect(error).to.include({ code: 'PLUGIN_FAILED', skipDocument: true });
      expect(error.message).to.match(message).and.include('"bees"');

      Object.assign(server, { script: [step], otherwise: behaves });
      const patient = pipeline({ retries: 9, timeoutSeconds: name.includes('stall') ? 0.4 : 60 }, context);
      expect(texts(await patient.segment(document))).to.eql([FIRST, SECOND]);
    });
  }

  it('pays for nothing twice, even after a failed second step or with equal documents', async () => {
    const context = createTestContext();
    server.script = [behaves, says('{"keep": [3]}')];
    await failureOf(() => pipeline({ retries: 0 }, context).segment(document));
    const resumed = pipeline({}, context);
    const [passages] = await Promise.all([
      resumed.segment(document),
      resumed.segment({ ...document, id: 'twin' }),
    ]);
    expect(server.requests).to.have.length(3);
    expect(await pipeline({ baseUrl: null }, context).segment(document)).to.eql(passages);
    await pipeline({ model: 'another' }, context).segment(document);
    expect(server.requests).to.have.length(5);
  });

  it('splits a long document, keeps to the concurrency and matches its estimate', async () => {
    server.otherwise = (response, request) => setTimeout(() => behaves(response, request), 20);
    const passages = await pipeline({ contextTokens: 1024, concurrency: 2 }).segment(long);
    expect(passages.map(({ start, end }) => long.text.slice(start, end))).to.eql(long.text.split('\n\n'));
    expect(server.mostOpen).to.equal(2);
    const estimate = estimateSegmentationTokens(long, 1024);
    const sent = server.requests.flatMap(({ body }) => body.messages.map(({ content }) => content)).join('');
    expect(server.requests.length).to.equal(estimate.requests).and.be.above(8);
    expect(estimate.promptTokens / (sent.length / 4)).to.be.within(0.75, 1.25);
  });

  it('reports the tokens used when the work ends or pauses', async () => {
    const messages = [];
    const segmenter = pipeline({}, { report: ({ message }) => messages.push(message) });
    await segmenter.segment(document);
    segmenter.emit({ type: 'work', task: 'indexing documents', done: 1, total: 1 });
    expect(messages).to.have.length(1);
    await segmenter.segment(document);
    while (messages.length < 2) await sleep(20);
    expect(messages[1]).to.include(
      '200 prompt and 20 completion tokens in 2 replies, and 2 replies from the cache',
    );
  });

  it('fails the run, at once, on a refused key or a redirect', async () => {
    const redirects = (response) => response.writeHead(307, { location: `${server.baseUrl}/moved` }).end();
    for (const [step, message] of [
      [fails(401), 'PDMR_LLM_API_KEY'],
      [redirects, 'redirects'],
    ]) {
      Object.assign(server, { requests: [], otherwise: step });
      const error = await failureOf(() => pipeline({ contextTokens: 1024, concurrency: 1 }).segment(long));
      expect(error.message).to.include(message);
      expect(error.skipDocument).to.equal(undefined);
      expect(server.requests.map(({ url }) => url)).to.eql(['/v1/chat/completions']);
    }
  });

  it('fails the run when the server drops every connection', async () => {
    server.otherwise = (response) => response.destroy();
    const error = await failureOf(() => pipeline({ retries: 0 }).segment(document));
    expect(error.message).to.include('cannot be reached');
    expect(error.skipDocument).to.equal(undefined);
  });

  it('stops on abort, in a request or in a pause', async () => {
    for (const step of [
      () => undefined,
      (response) => sendJson(response, 429, {}, { 'retry-after': '600' }),
    ]) {
      const controller = new AbortController();
      server.otherwise = (response) => {
        step(response);
        setTimeout(() => controller.abort(), 30);
      };
      const error = await failureOf(() =>
        pipeline({}, { signal: () => controller.signal }).segment(document),
      );
      expect(error.code).to.equal('ABORTED');
    }
  });

  it('sends only its own key, and never repeats it', async () => {
    Object.assign(process.env, {
      PDMR_LLM_API_KEY: 'own-secret',
      OPENAI_API_KEY: 'foreign',
      OPENAI_ORG_ID: 'foreign',
      OPENAI_CUSTOM_HEADERS: 'x-token: foreign',
    });
    server.otherwise = fails(400, 'bad header: Bearer own-secret');
    const error = await failureOf(() => pipeline().segment(document));
    expect(inspect(error, { depth: 9 }))
      .to.include('bad header')
      .and.not.include('own-secret');
    expect(server.requests[0].headers.authorization).to.equal('Bearer own-secret');
    expect(JSON.stringify(server.requests)).not.to.include('foreign');
  });

  it('has no default server, and takes none from the SDK', async () => {
    process.env.OPENAI_BASE_URL = server.baseUrl;
    const error = await failureOf(() => pipeline({ baseUrl: null }).segment(document));
    expect([error.isBadInput, server.requests.length]).to.eql([true, 0]);
  });

  it('accepts another machine only where the environment names it', () => {
    const resolve = (variables) => resolveEndpoint('https://llm.invalid/v1', variables, Error);
    expect(() => resolve({ PDMR_LLM_HOSTS: 'other.invalid' })).to.throw('PDMR_LLM_HOSTS');
    expect(resolve({ PDMR_LLM_HOSTS: 'other.invalid, LLM.invalid' }).url.host).to.equal('llm.invalid');
  });

  it('adds and removes request fields by extraBody', async () => {
    await pipeline({ extraBody: { max_tokens: null, reasoning_effort: 'none' } }).segment(document);
    expect(server.requests[0].body)
      .to.include({ reasoning_effort: 'none' })
      .and.not.have.property('max_tokens');
  });

  it('also writes queries, without repeats and up to the count', async () => {
    server.script = [says('{"queries": ["a  b", "a b", "c", "d"]}')];
    const generator = usePlugin('generator', 'llm', { baseUrl: server.baseUrl, count: 2 });
    expect(await generator.generateQueries({ document: segmented('d', 'T', FIRST), passage: 0 })).to.eql([
      'a b',
      'c',
    ]);
    expect(server.requests[0].body.response_format.json_schema.schema.properties.queries.maxItems).to.equal(
      2,
    );
  });
});
