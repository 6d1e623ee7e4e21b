import { expect } from 'chai';
import { PdmrError } from '../../../core/errors.js';
import { toyDecodingRequest } from '../../../core/plugin-host/conformance-trie.js';
import { createTestContext, soloPipeline } from '../../../core/plugin-host/conformance.js';
import { PluginHost } from '../../../core/plugin-host/host.js';
import { builtInPlugins } from '../../../plugins/index.js';
import { failureOf, makePlugin, sampleSettings, segmented } from '../../support/plugins.js';

const hostOf = (plugins = builtInPlugins()) => new PluginHost(plugins, () => createTestContext());
const document = segmented('doc-7', 'Title', 'One.', 'Two.');
const tapped = (kind, hook, tap, context) =>
  soloPipeline(
    makePlugin(kind, (hooks) => hooks[hook].tap('mine', tap)),
    { context },
  );

describe('PluginHost', () => {
  const loss = (more) => makePlugin('loss', () => undefined, more);

  it('refuses malformed plugins, other API versions and twins', async () => {
    const cases = [
      [[loss({ apiVersion: 2 })], /"mine".*API 2/],
      [[loss({ kind: 'ranker' })], /"kind" must be one of segmentation/],
      [[loss({ apply: undefined })], /"apply"/],
      [[loss({ options: { n: { description: '', default: 0, min: 1 } } })], /default of option "n"/],
      [[loss], /Call the factory/],
      [[loss(), loss()], /Two loss plugins are named "mine"/],
    ];
    for (const [plugins, message] of cases) {
      const error = await failureOf(() => hostOf(plugins));
      expect(error.code).to.equal('PLUGIN_INCOMPATIBLE');
      expect(error.message).to.match(message);
    }
  });

  it('lists the known plugins, and says what to install only for a plain package name', async () => {
    const missing = (source) =>
      failureOf(() => hostOf().find('alignment', 'x', [{ kind: 'alignment', name: 'x', package: source }]));
    const error = await missing('@lab/x');
    expect(error.code).to.equal('UNKNOWN_PLUGIN');
    expect(error.message).to.include('plugins install @lab/x').and.include('all-passages, best-passage');
    expect((await missing('x; echo')).message).not.to.include('install');
  });
});

describe('Pipeline', () => {
  it('needs a plugin only when its stage is used, and keeps the record of a missing one', async () => {
    const record = {
      kind: 'identifier',
      name: 'gone',
      version: '2.0.0',
      outputVersion: 1,
      package: 'gone',
      costly: true,
    };
    const pipeline = hostOf().pipeline(sampleSettings({ identifier: { name: 'gone', options: {} } }), [
      record,
    ]);
    expect(pipeline.guides.map(({ name }) => name)).to.eql(['bm25']);
    expect(pipeline.fingerprints.generator).to.be.a('string');
    expect(pipeline.records).to.deep.include(record);
    expect([pipeline.isCostly('identifier'), pipeline.isCostly('filter')]).to.eql([true, false]);
    expect((await failureOf(() => pipeline.identify(document))).message).to.include('plugins install gone');
  });

  it('changes a fingerprint exactly when stored output goes stale', () => {
    const before = { ...hostOf().pipeline(sampleSettings()).fingerprints };
    const changed = (changes, host = hostOf()) => {
      const { fingerprints } = host.pipeline(sampleSettings(changes));
      return Object.keys(before).filter((stage) => fingerprints[stage] !== before[stage]);
    };
    const edited = (change) =>
      hostOf(builtInPlugins().map((p) => (p.name === 'tc-id' ? { ...p, ...change } : p)));
    const { model } = sampleSettings();
    expect(changed({ segmentation: { name: 'structural', options: { maxWords: 99 } } })).to.eql(
      Object.keys(before),
    );
    expect(changed({ segmentation: { name: 'structural', options: { maxWords: 160 } } })).to.eql([]);
    expect(changed({ identifier: { name: 'rnid', options: {} } })).to.eql(['identifier', 'model']);
    expect(changed({ generator: { name: 'doc2query', options: {} } })).to.eql(['generator', 'filter']);
    expect(changed({ filter: { name: 'cross-encoder', options: {} } })).to.eql(['filter']);
    expect(changed({ model: { ...model, adapterRank: 0 } })).to.eql(['model']);
    expect(changed({ model: { ...model, precision: 'float32' } })).to.eql([]);
    expect(changed({}, edited({ version: '9.0.0' }))).to.eql([]);
    expect(changed({}, edited({ outputVersion: 99 }))).to.eql(['identifier', 'model']);
    const guide = (options) =>
      hostOf().pipeline(sampleSettings({ guides: [{ name: 'dense', options }] })).guides[0];
    expect(guide({ weight: 3 }).fingerprint)
      .to.equal(guide({}).fingerprint)
      .and.not.equal(guide({ model: 'b' }).fingerprint);
  });

  it('awaits an async function given to tap, and accepts a plain one in tapPromise', async () => {
    const plugin = makePlugin('alignment', (hooks) => {
      hooks.alignment.tap('first', async () => undefined);
      hooks.alignment.tapPromise('second', () => [1]);
    });
    expect(await soloPipeline(plugin).align({ query: 'q', document })).to.eql([1]);
  });

  it('names the plugin and the document on one line, and keeps skipDocument', async () => {
    const pipeline = tapped('segmentation', 'segmentation', () => {
      throw Object.assign(new Error('too\nhard'), { skipDocument: true });
    });
    expect(await failureOf(() => pipeline.segment(document))).to.include({
      code: 'PLUGIN_FAILED',
      message: 'The segmentation plugin "mine" failed on document "doc-7": too hard.',
      skipDocument: true,
    });
  });

  it("passes the engine's own errors through, and calls a failure after an abort ABORTED", async () => {
    const own = new PdmrError('DOWNLOAD_FAILED', 'No network.');
    expect(
      await failureOf(() =>
        tapped('segmentation', 'segmentation', () => Promise.reject(own)).segment(document),
      ),
    ).to.equal(own);
    const signal = AbortSignal.abort();
    const aborted = tapped('segmentation', 'segmentation', () => signal.throwIfAborted(), {
      signal: () => signal,
    });
    expect((await failureOf(() => aborted.segment(document))).code).to.equal('ABORTED');
  });

  it('refuses malformed results', async () => {
    const request = { document, passage: 0, query: 'q', random: Math.random };
    const decoding = toyDecodingRequest({ k: 2, candidates: [0, 1, 2], aggregate: 'max', modelWeight: 1 });
    const hit = (number, score = 0) => ({ document: number, score });
    const both = (identifiers) => [identifiers, identifiers];
    const lossOf = (targets) => ({ prepare: () => targets, compute: () => undefined });
    const cases = [
      [
        'segmentation',
        'segmentation',
        (p) => p.segment(document),
        [
          undefined,
          null,
          [],
          [{ text: 'a' }],
          [{ title: '', text: '', start: 0, end: 99 }],
          [{ title: '', text: '', start: 1 }],
        ],
      ],
      [
        'identifier',
        'identifier',
        (p) => p.identify(document),
        [
          [],
          both([]),
          both([[]]),
          both([['a']]),
          both([[{ tokens: [-1] }]]),
          both([[{ text: 'a', maxTokens: 0 }]]),
          Array(2),
        ],
      ],
      ['generator', 'querySample', (p) => p.sampleQuery(request), [7, Promise.resolve('late')]],
      ['generator', 'queryGenerate', (p) => p.generateQueries(request), ['one', [1]]],
      ['filter', 'queryFilter', (p) => p.filterQueries(['a'], request), [['b'], 'a']],
      ['alignment', 'alignment', (p) => p.align(request), [[], [2], [0, 0], [0.5]]],
      [
        'loss',
        'loss',
        (p) => p.loss().prepare({ identifierCount: 2 }),
        [{}, lossOf([]), lossOf([{ identifier: 2, weight: 1 }]), lossOf([{ identifier: 0, weight: NaN }])],
      ],
      [
        'decoding',
        'decoding',
        (p) => p.decode(decoding),
        [[hit(4)], [hit(0), hit(0)], [hit(0, NaN)], [hit(0), hit(1), hit(2)]],
      ],
      ['guide', 'guide', (p) => p.guides, [undefined, { index() {}, score() {}, weight: NaN, weakBelow: 0 }]],
    ];
    for (const [kind, hook, call, results] of cases) {
      for (const result of results) {
        const error = await failureOf(() => call(tapped(kind, hook, () => result)));
        expect(error.code, `${hook} ${JSON.stringify(result)}`).to.equal('PLUGIN_FAILED');
        expect(error.message).to.match(/"mine".*: it (must return|returned)/);
      }
    }
  });

  it('refuses fitted state that storage would change, and a plugin that taps nothing', async () => {
    const plugin = makePlugin('identifier', (hooks) => {
      hooks.identifierFit.tap('mine', () => ({ counts: new Map() }));
      hooks.identifier.tap('mine', () => []);
    });
    expect((await failureOf(() => soloPipeline(plugin).fitIdentifiers([]))).message).to.include('plain JSON');
    const idle = soloPipeline(makePlugin('loss', () => undefined));
    expect((await failureOf(() => idle.loss())).message).to.include('does not tap the hook loss');
  });

  it('finds the document in a batch that a guide fails on', async () => {
    const index = async (documents) =>
      documents.map(({ passages }) => ({ row: Uint8Array.of(passages[1].text.length) }));
    const [{ guide }] = tapped('guide', 'guide', () => ({
      weight: 1,
      weakBelow: 0,
      index,
      score() {},
    })).guides;
    const error = await failureOf(() => guide.index([document, segmented('short', '', 'One.')]));
    expect(error.message).to.include('on document "short"');
  });

  it('tells plugins in use of progress', async () => {
    const heard = [];
    const pipeline = soloPipeline(
      makePlugin('alignment', (hooks) => {
        hooks.alignment.tap('mine', () => [0]);
        hooks.progress.tap('mine', (event) => void heard.push(event.step));
      }),
    );
    await pipeline.align({ query: 'q', document });
    pipeline.emit({ type: 'checkpoint', step: 3, finished: true });
    expect(heard).to.eql([3]);
  });
});
