import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createCache } from '../../core/indexing/cache.js';
import { Corpus } from '../../core/indexing/corpus.js';
import { Indexer } from '../../core/indexing/indexer.js';
import { PluginHost } from '../../core/plugin-host/host.js';
import { PRESETS } from '../../plugins/presets.js';
import { Store } from '../../storage/index.js';

const use = (name) => ({ name, options: {} });

export const LIGHT_PRESETS = {
  default: {
    ...PRESETS.default,
    segmentation: use('lines'),
    identifier: use('titles'),
    generator: use('none'),
    alignment: use('none'),
    loss: use('none'),
    decoding: use('none'),
    guides: [use('words'), use('lengths')],
  },
};

export const wordsOf = (text) => text.split(/\s+/).filter(Boolean);

export function lightPlugin(kind, name, apply, more = {}) {
  return {
    name,
    kind,
    version: '1.0.0',
    apiVersion: 1,
    outputVersion: 1,
    description: 'For a test.',
    apply,
    ...more,
  };
}

/** Plugins with no model. `onCall(stage, id)` hears of every document that they are given, and may throw. */
export function lightPlugins(onCall = (_stage, _id) => {}) {
  const segmenter = (name, split, more = {}) =>
    lightPlugin(
      'segmentation',
      name,
      (hooks) =>
        hooks.segmentation.tapPromise(name, async ({ id, text }) => {
          await onCall('segment', id);
          return split(text).map((line) => ({ title: wordsOf(line)[0] ?? '', text: line }));
        }),
      more,
    );
  const identifier = (name, partsOf, fit = undefined) =>
    lightPlugin('identifier', name, (hooks) => {
      if (fit) hooks.identifierFit.tapPromise(name, fit);
      hooks.identifier.tapPromise(name, async ({ document, state }) => {
        await onCall('identify', document.id);
        return document.passages.map((passage) => [partsOf(document, passage, state)]);
      });
    });
  const guide = (name, usesLabels, entryOf) =>
    lightPlugin('guide', name, (hooks) =>
      hooks.guide.tap(name, () => ({
        weight: 1,
        weakBelow: 0,
        usesLabels,
        prepare: async () => void (await onCall('prepare', name)),
        async index(documents) {
          for (const { id } of documents) await onCall(name, id);
          return documents.map(entryOf);
        },
        score: async (_query, { size }) => ({ documents: new Float32Array(size), passages: () => [] }),
      })),
    );
  const countDocuments = async (corpus) => {
    let count = 0;
    for await (const { id } of corpus) count += (await onCall('fit', id), 1);
    return count;
  };
  const wordPositions = ({ text, labels }) => {
    const postings = new Map();
    wordsOf([text, ...labels.map(({ query }) => query)].join(' ')).forEach((word, i) =>
      postings.set(word, [...(postings.get(word) ?? []), i]),
    );
    return { postings };
  };
  return [
    segmenter('lines', (text) => text.split('\n')),
    segmenter('whole', (text) => [text]),
    segmenter('dear', (text) => text.split('\n'), { costly: true }),
    identifier('titles', ({ title }, passage) => [
      { text: title, namesDocument: true },
      { text: passage.title },
    ]),
    identifier('single', ({ title }) => [{ text: title, namesDocument: true }]),
    identifier(
      'fitted',
      (_, passage, state) => [{ tokens: [state] }, { text: passage.title }],
      countDocuments,
    ),
    guide('words', true, wordPositions),
    guide('lengths', false, ({ passages }) => ({
      row: Uint8Array.from(passages, ({ text }) => text.length),
    })),
    guide('sizes', false, ({ text }) => ({ row: Uint8Array.of(text.length) })),
    ...['generator', 'alignment', 'loss', 'decoding'].map((kind) => lightPlugin(kind, 'none', () => {})),
  ];
}

/** An indexer with light plugins, and what they were called with and it reported. */
export function openIndexer(folder, { onCall = (_stage, _id) => {}, plugins = [], ...options } = {}) {
  const [calls, notices] = [[], []];
  const store = new Store(folder);
  const corpus = new Corpus(store, LIGHT_PRESETS);
  const heard = (stage, id) => {
    if (stage !== 'prepare') calls.push(`${stage} ${id}`);
    return onCall(stage, id);
  };
  const host = new PluginHost([...lightPlugins(heard), ...plugins], ({ name }) => ({
    cache: createCache(store, name),
    signal: () => undefined,
  }));
  const report = (event) => event.type === 'notice' && notices.push(event.message);
  return { store, corpus, calls, notices, indexer: new Indexer({ corpus, host, report, ...options }) };
}

/** Everything that a query could see, by id. */
export function contentOf(corpus, words = []) {
  return corpus.read((view) => {
    const byNumber = new Map();
    for (const { number } of view.catalog) {
      byNumber.set(number, {
        ...view.document(number),
        labels: view.labels(number),
        rows: {},
        postings: new Map(),
      });
    }
    for (const { name } of view.settings.guides) {
      const index = view.guideIndex(name);
      index.rows().forEach((row, number) => row && (byNumber.get(number).rows[name] = [...row]));
      for (const word of words) {
        index.forEachPosting(word, (number, values) => {
          const { postings } = byNumber.get(number);
          postings.set(word, [...(postings.get(word) ?? []), ...values]);
        });
      }
    }
    return Object.fromEntries([...byNumber.values()].map((document) => [document.id, document]));
  });
}

/** Gives each test of the suite an empty folder, and returns a function that makes paths in it. */
export function useTemporaryFolder() {
  let root;
  beforeEach(() => void (root = mkdtempSync(join(tmpdir(), 'pdmr-test-'))));
  afterEach(() => rmSync(root, { recursive: true, force: true }));
  return (...parts) => join(root, ...parts);
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

export function filesUnder(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((name) => statSync(join(folder, name)).isFile())
    .sort();
}

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
