// What a small change costs beside the first ingest, through the command and through the library.
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as bench from './support.js';

const ROWS = ['command', 'library'];

const { folders, flags } = bench.readArguments('npm run bench:ingest -- DATA [flags]', {
  rows: [ROWS.join(','), 'The rows to run. Both need the first ingest.'],
  documents: [0, 'Use only this many documents of the BEIR folder.'],
  runs: [3, 'command: runs of each kind.'],
  adds: [100, 'library: documents to add, one at a time.'],
  words: [300, 'The length of an added document.'],
  settings: ['{}', 'Engine settings, as JSON.'],
  threads: bench.THREADS,
});
const wanted = bench.chosen(flags.rows, ROWS);
const corpus = bench.readCorpus(folders[0]).slice(0, flags.documents || undefined);
const words = corpus.slice(-500).flatMap(({ text }) => text.split(/\s+/));
let pages = 0;

/** A page of the corpus's own prose that no index has seen. */
function newPage() {
  const start = ++pages * flags.words;
  const text = Array.from({ length: flags.words }, (_, at) => words[(start + at) % words.length]).join(' ');
  return { id: `added-page-${pages}`, title: `Page ${pages}`, text };
}

/** A JSONL file of documents, and its index. */
class Collection {
  private readonly folder = bench.scratchFolder();
  private readonly file = join(this.folder, 'corpus.jsonl');
  private readonly config = join(this.folder, 'config.json');
  private readonly index = join(this.folder, 'index');

  constructor(readonly documents) {
    writeFileSync(this.config, flags.settings);
    this.append(documents);
  }

  append(documents) {
    appendFileSync(this.file, documents.map((document) => `${JSON.stringify(document)}\n`).join(''));
  }

  /** The milliseconds of an `index` process that must add so many documents. */
  async command(added) {
    const options = [
      '--no-train',
      '--json',
      '--index',
      this.index,
      '--config',
      this.config,
      '--threads',
      flags.threads,
    ];
    const { output, ms } = await bench.runJson([process.execPath, bench.RUN, 'index', this.file, ...options]);
    if (output.added !== added || output.updated + output.removed > 0)
      throw new Error(`Expected ${added} added and no other change, not ${JSON.stringify(output)}.`);
    return ms;
  }

  /** The first `add` loads the models, and is left out. */
  addTimes(documents) {
    return bench.withEngine({ index: this.index, threads: flags.threads }, async (engine) => {
      const times = [];
      for (const document of documents) times.push((await bench.timed(() => engine.add([document]))).ms);
      return times.slice(1).sort((a, b) => a - b);
    });
  }
}

async function medianOfRuns(run) {
  const times = [];
  while (times.length < flags.runs) times.push(await run());
  return bench.median(times);
}

const whole = new Collection(corpus);
const first = await whole.command(corpus.length);
const results: any[] = [{ work: `\`index --no-train\`, ${corpus.length} documents, first run`, ms: first }];

if (wanted.includes('command')) {
  const addOne = () => (whole.append([newPage()]), whole.command(1));
  for (const [work, run] of Object.entries({
    'no change': () => whole.command(0),
    'one more document': addOne,
  }))
    results.push({
      work: `the same with ${work}, median`,
      ms: await medianOfRuns(run),
      targetMs: first / 20,
    });
}
if (wanted.includes('library')) {
  const tenth = new Collection(corpus.slice(0, Math.ceil(corpus.length / 10)));
  await tenth.command(tenth.documents.length);
  const added = Array.from({ length: flags.adds + 1 }, newPage);
  for (const collection of [tenth, whole]) {
    const work = `\`add\` of ${flags.words} words to ${collection.documents.length} documents`;
    const times = await collection.addTimes(added);
    results.push(
      { work: `${work}, median`, ms: bench.median(times), targetMs: 50 },
      { work: `${work}, mean`, ms: times.reduce((sum, ms) => sum + ms) / times.length, targetMs: 50 },
      { work: `${work}, 90th percentile`, ms: times[Math.floor(0.9 * times.length)] },
      { work: `${work}, slowest`, ms: times.at(-1) },
    );
  }
}

const cells = ({ work, ms, targetMs }) => [
  work,
  bench.figure(ms),
  targetMs ? `${bench.figure(targetMs)}, ${bench.verdict(ms <= targetMs)}` : '',
];
bench.printReport(['work', 'ms', 'target'], results.map(cells), results, flags.threads);
