// Costs on generated corpora up to NQ320K's size, beside those on a small real one. It needs GNU time.
import { cpSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readJudgedQueries } from '../../dist/core/corpus/queries.js';
import { Store } from '../../dist/storage/index.js';
import { writeCorpus } from './scale/corpus.js';
import { Workload } from './speed/workload.js';
import { figure, median, printReport, readArguments, remembered, THREADS } from './support.js';

const { folders, flags } = readArguments(
  'npm run bench:scale -- DATA TEXT [flags], two BEIR folders: the small corpus, and the source of sentences',
  {
    sizes: ['11000,110000', 'Documents in each generated corpus.'],
    steps: [12, 'Timed training steps.'],
    queries: [100, 'Warm queries.'],
    out: ['', 'Keeps the indexes here. A later run reuses their ingest.'],
    'only-ingest': [false, 'Stop before training.'],
    threads: THREADS,
  },
);
const load = new Workload(folders[0], flags);
const out = flags.out || load.newFolder();
mkdirSync(out, { recursive: true });
const INGEST = fileURLToPath(new URL('scale/ingest.js', import.meta.url));

function trieBytes(index) {
  return new Store(index).read(async (view) => {
    let bytes = 0;
    for await (const batch of view.rawBatches({ gt: 'trie-', lt: 'trie.' }))
      for (const [key, record] of batch) bytes += key.length + record.length;
    return bytes;
  });
}

async function costs(name, corpus, queriesOf) {
  const [index, ingested] = [name, `${name}-ingested`].map((folder) => join(out, folder));
  const ingest = await remembered(ingested, () =>
    load.measure([process.execPath, INGEST, ingested, corpus()]),
  );
  if (flags['only-ingest']) return { corpus: name, 'ingest, s': ingest.wallMs / 1000 };
  rmSync(index, { recursive: true, force: true });
  cpSync(ingested, index, { recursive: true });
  const queries = (await readJudgedQueries(queriesOf)).slice(0, flags.queries).map(({ text }) => text);
  const training = await load.ours('steps', { index, steps: flags.steps });
  const cold = [];
  for (const query of queries.slice(0, 3))
    cold.push((await load.command('query', query, '--index', index)).wallMs);
  const result = {
    corpus: name,
    documents: ingest.documents,
    identifiers: ingest.passages,
    'ingest, s': ingest.wallMs / 1000,
    'ingest, peak MB': ingest.megabytes,
    'training step, ms': median(training.ms),
    'setting up and saving, s': (training.wallMs - training.ms.reduce((sum, ms) => sum + ms)) / 1000,
    'training, peak MB': training.megabytes,
    'warm query, ms': median((await load.ours('warm', { index, queries, k: 10 })).ms),
    'cold query, ms': median(cold),
    'server, MB': (await load.served(index, queries, 10, { atOnce: true })).megabytes,
    'trie, bytes an identifier': (await trieBytes(index)) / ingest.passages,
    'index, MB': new Store(index).bytes() / 1e6,
  };
  console.error(JSON.stringify(result));
  return result;
}

const results = [await costs('real', () => folders[0], folders[0])];
for (const size of flags.sizes.split(',').map(Number)) {
  const corpus = () => {
    const file = load.newFile('corpus.jsonl', '');
    writeCorpus(file, folders[1], size);
    return file;
  };
  results.push(await costs(`generated-${size}`, corpus, folders[1]));
}
const [header, ...rows] = Object.keys(results[0]).map((key) => [
  key,
  ...results.map((result) => (typeof result[key] === 'number' ? figure(result[key]) : result[key])),
]);
printReport(header, rows, results, flags.threads);
