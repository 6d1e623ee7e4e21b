// How the store scales, with the built-in segmenter, identifiers and BM25, and rows the size of embeddings.
// node --import tsx test/bench/storage.ts CORPUS.jsonl [--cpu]
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { randomBytes } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { builtInPlugins } from '../../plugins/index.js';
import { jsonLines, lightPlugin, openIndexer } from '../support/indexing.js';

const ADDS = 60;
const vectors = lightPlugin('guide', 'vectors', (hooks) =>
  hooks.guide.tap('vectors', () => ({
    weight: 1,
    weakBelow: 0,
    index: async (documents) =>
      documents.map(({ passages }) => ({ row: randomBytes(388 * passages.length) })),
    score: async () => undefined,
  })),
);
const options = {
  plugins: [...builtInPlugins(), vectors],
  settings: { segmentation: 'structural', identifier: 'tc-id', guides: ['bm25', 'vectors'] },
};

// On a busy machine, --cpu counts processor time over all threads instead.
const cpuMs = ({ user, system } = process.cpuUsage()) => (user + system) / 1000;
const now = process.argv.includes('--cpu') ? cpuMs : () => performance.now();

async function timed(work) {
  const started = now();
  await work();
  return Number((now() - started).toFixed(1));
}

async function spread(times, work) {
  const all = [];
  for (let i = 0; i < times; i++) all.push(await timed(() => work(i)));
  all.sort((a, b) => a - b);
  return `median ${all[times >> 1]}, worst ${all.at(-1)}`;
}

const records = readFileSync(process.argv[2], 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
for (const copies of [1, 10]) {
  const root = mkdtempSync(join(tmpdir(), 'pdmr-bench-'));
  const [source, folder] = [join(root, 'corpus.jsonl'), join(root, 'index')];
  for (let copy = 0; copy < copies; copy++) {
    const copied = records.map(({ title, text }, i) => ({ id: `${copy}-${i}`, title, text }));
    writeFileSync(source, jsonLines(copied), { flag: 'a' });
  }
  const { indexer, corpus, store } = openIndexer(folder, options);
  const page = (i) => ({
    id: `new${i}`,
    title: `Page ${i}`,
    text: `${records[i].text}\n\n${records[i + ADDS].text}`,
  });
  const lookUp = (view) => {
    const [terms, rows] = [view.guideIndex('bm25'), view.guideIndex('vectors')];
    for (const term of ['cell', 'protein', 'risk']) terms.forEachPosting(term, () => undefined);
    return [terms.rows(), rows.rows(), view.document(7)];
  };
  console.log({
    documents: copies * records.length,
    'first ingest, ms': await timed(() => indexer.index([source])),
    'megabytes on disk': Math.round(store.bytes() / 1e6),
    'no change, ms': await timed(() => indexer.index([source])),
    'add a page, ms': await spread(ADDS, (i) => indexer.add([page(i)])),
    'cold read, ms': await timed(() => openIndexer(folder, options).corpus.read(lookUp)),
    'warm read, ms': await spread(ADDS, () => corpus.read(lookUp)),
    'check, ms': await timed(() => indexer.check()),
    'megabytes on disk at the end': Math.round(store.bytes() / 1e6),
    'peak memory, MB': Math.round(process.resourceUsage().maxRSS / 1000),
  });
  rmSync(root, { recursive: true });
}
