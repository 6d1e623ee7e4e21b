import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readJudgedQueries } from '../../../dist/core/corpus/queries.js';
import { Corpus } from '../../../dist/core/indexing/corpus.js';
import { resolveModel } from '../../../dist/core/model/hub/index.js';
import { trainingOf } from '../../../dist/core/training/checkpoint.js';
import { tokensTo, trieOf } from '../../../dist/core/trie/trie.js';
import { Store } from '../../../dist/storage/index.js';
import { readTrie } from '../../../dist/storage/trie.js';
import { Sandbox } from '../../support/cli.js';
import { send, spawnServer } from '../../support/served.js';
import { readCorpus, RUN, runJson, scratchFolder, timed, withEngine } from '../support.js';

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

/** The inputs that both sides get, each made on first use, and the processes that time them. */
export class Workload {
  private readonly scratch = scratchFolder();
  private readonly made = new Map();

  constructor(
    readonly data: string,
    readonly flags,
  ) {}

  once(name, make) {
    if (!this.made.has(name)) this.made.set(name, make());
    return this.made.get(name);
  }

  newFolder() {
    return mkdtempSync(join(this.scratch, 'job-'));
  }

  newFile(name, text) {
    const file = join(this.newFolder(), name);
    writeFileSync(file, text);
    return file;
  }

  /** The first test queries. */
  async queries(count) {
    const all = await this.once('queries', () => readJudgedQueries(this.data));
    return all.slice(0, count).map(({ text }) => text);
  }

  /** An index of the default preset. */
  trainedIndex() {
    return this.once('index', async () => {
      if (this.flags.index) return resolve(this.flags.index);
      const index = this.newFolder();
      const plan = ['--labels', this.data, '--steps', this.flags['index-steps']];
      await this.command('index', this.data, '--index', index, '--backbone', this.flags.backbone, ...plan);
      return index;
    });
  }

  async backbone() {
    if (!this.flags.index) return this.flags.backbone;
    return (await withEngine({ index: this.flags.index }, (engine) => engine.status())).settings.backbone;
  }

  async folderOf(model) {
    return (await resolveModel(model)).folder;
  }

  /** The documents with their passages. */
  documents() {
    return this.once('documents', () =>
      withEngine({ index: this.newFolder(), settings: { guides: [] } }, async (engine) => {
        await engine.index([this.data]);
        const documents = [];
        for (const { id } of readCorpus(this.data)) documents.push(await engine.get(id));
        return documents;
      }),
    );
  }

  /** What a peer needs to do a trained index's work: its backbone, and each document's token paths. */
  async modelOf(index) {
    const store = new Store(index);
    const checkpoint = await store.read((view) => trainingOf(view.manifest).serving);
    const content = await readTrie(store, checkpoint.trie);
    const trie = trieOf(content);
    const identifiers = content.leaves.map((leaves) => leaves.map((leaf) => tokensTo(trie, leaf)));
    return {
      model: await this.folderOf(checkpoint.backbone.name),
      maxQueryTokens: checkpoint.model.maxQueryTokens,
      identifiers,
      ids: await new Corpus(store).read(({ catalog }) =>
        identifiers.map((_, number) => catalog.byNumber(number)?.id),
      ),
    };
  }

  /** The command, as a whole process. */
  command(...args) {
    const device = ['--device', 'cpu', '--threads', this.flags.threads];
    return this.measure([process.execPath, RUN, ...args, ...device, '--json']);
  }

  /** Queries to the `serve` command, one after the other, or all at once. */
  async served(index, queries, k, { atOnce = false } = {}) {
    const flags = ['--index', index, '--device', 'cpu', '--threads', String(this.flags.threads)];
    const { url, child, done } = await spawnServer(new Sandbox(), ...flags);
    const ask = async (q) => {
      const { result, ms } = await timed(() => send(url, `/search?${new URLSearchParams({ q, k })}`));
      if (result.status !== 200) throw new Error('The server failed a search.');
      return ms;
    };
    try {
      await ask(queries[0]);
      const ms = atOnce ? await Promise.all(queries.map(ask)) : [];
      while (ms.length < queries.length) ms.push(await ask(queries[ms.length]));
      return { ms, megabytes: Number(execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)])) / 1024 };
    } finally {
      child.kill('SIGTERM');
      await done;
    }
  }

  ours(kind, job) {
    return this.measure([process.execPath, beside('ours.js'), this.jobFile({ kind, ...job })]);
  }

  peer(script, job) {
    return this.measure([this.flags.python, '-B', beside(`../peers/${script}.py`), this.jobFile(job)]);
  }

  async ctranslate2(job) {
    const converted = await this.once(job.model, async () => {
      const converted = join(this.newFolder(), 'model');
      await this.peer('ct2_convert', { model: job.model, converted });
      return converted;
    });
    return this.peer('ct2_decode', { ...job, converted });
  }

  private jobFile(job) {
    const { threads, dtype } = this.flags;
    return this.newFile('job.json', JSON.stringify({ threads, dtype, folder: this.newFolder(), ...job }));
  }

  /** Runs a process that prints JSON, and adds its time and peak memory. */
  async measure(command) {
    const memory = this.newFile('peak-kilobytes', '');
    const threads = String(this.flags.threads);
    const env = { ...process.env, OMP_NUM_THREADS: threads, RAYON_NUM_THREADS: threads };
    const { output, ms } = await runJson(['time', '-f', '%M', '-o', memory, ...command], { env });
    return { ...output, wallMs: ms, megabytes: Number(readFileSync(memory, 'utf8')) / 1024 };
  }
}
