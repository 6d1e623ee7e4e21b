// Interrupts the built command and holds what it leaves to an uninterrupted run. A fault throws.
import { cpSync, existsSync, mkdirSync, rmSync, watch } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { jsonLines, RUN, Sandbox } from '../support/cli.js';
import { answersOf, page, pages, quickSettings } from '../support/small-corpus.js';
import { tinyBackbone } from '../support/tiny-backbone.js';
import { withEngine } from './support.js';

export const COMMANDS = ['first-index', 'index', 'train', 'remove'];

const SEED = 1;
const REMOVED = ['page-1', 'page-4'];

/** Calls back on every change in an index's folders, and returns the way to stop. */
function watchIndex(index, onChange) {
  const watchers = new Map();
  const follow = () => {
    for (const folder of [index, join(index, 'db'), join(index, 'files')]) {
      if (!watchers.has(folder) && existsSync(folder)) watchers.set(folder, watch(folder, changed));
    }
  };
  const changed = () => (onChange(), follow());
  follow();
  return () => watchers.forEach((watcher) => watcher.close());
}

export class CrashTrials {
  private readonly settings = quickSettings(tinyBackbone());
  private readonly sandbox = new Sandbox({ 'quick.json': JSON.stringify(this.settings) });
  private readonly source = this.sandbox.path('pages.jsonl');
  private readonly index = this.sandbox.path('.pdmr');
  private readonly trained = this.sandbox.path('trained');
  private readonly references = new Map();
  private ids = [];

  private constructor(private readonly steps) {}

  /** Trains an index, then adds to, edits and shortens its source. */
  static async create({ documents, steps }) {
    const trials = new CrashTrials(steps);
    const edited = [page(1, 1), page(2, 1), ...pages(documents, 3)];
    trials.ids = pages(documents + 3).map(({ id }) => id);
    trials.sandbox.write({ 'pages.jsonl': jsonLines(pages(documents)) });
    await trials.repeat('first-index', trials.trained);
    trials.sandbox.write({ 'pages.jsonl': jsonLines(edited) });
    return trials;
  }

  /**
   * Kills a command `share` of the way through its work: by time since it first touched the index, or by the
   * count of its writes, which finds the short moments around a commit. Returns what the kill left.
   */
  async kill(command, share, by: 'time' | 'writes') {
    const reference = await this.referenceOf(command);
    let timer;
    const run = await this.run(command, (child, writes) => {
      const kill = () => child.kill('SIGKILL');
      if (by === 'time') timer ??= setTimeout(kill, share * reference.workingMs);
      else if (writes >= share * reference.writes) kill();
    });
    clearTimeout(timer);
    if (run.signal !== 'SIGKILL') expect(run.code, run.stdout + run.stderr).to.equal(0);
    return { interrupted: run.signal === 'SIGKILL', left: await this.verify(command, run) };
  }

  /** Runs a command that cannot make a file longer than so many blocks of 512 bytes. */
  async fillDisk(command, blocks) {
    await this.referenceOf(command);
    // The limit also sends a signal, which a full disk does not.
    const node = [process.execPath, '--import', 'data:text/javascript,process.on("SIGXFSZ", () => {})'];
    const limited = ['sh', '-c', `ulimit -f ${blocks} && exec "$@"`, 'sh', ...node, RUN];
    const run = await this.run(command, () => undefined, limited);
    if (run.code !== 0)
      expect(run.stdout, `${run.signal ?? run.code}: ${run.stderr}`).to.include('WRITE_FAILED');
    return { interrupted: run.code !== 0, left: await this.verify(command, run) };
  }

  private async referenceOf(command) {
    if (!this.references.has(command)) {
      this.reset(command);
      const before = await this.observe();
      const run = await this.run(command, () => undefined);
      expect(run.code, run.stdout + run.stderr).to.equal(0);
      const after = await this.observe();
      expect(after).not.to.deep.equal(before);
      this.references.set(command, { ...run, before, after });
    }
    return this.references.get(command);
  }

  private reset(command) {
    rmSync(this.index, { recursive: true, force: true });
    if (command === 'first-index') mkdirSync(this.index);
    else cpSync(this.trained, this.index, { recursive: true });
  }

  private async run(command, onWrite, launcher?) {
    this.reset(command);
    const plan = [
      '--steps',
      `${this.steps}`,
      '--seed',
      `${SEED}`,
      '--threads',
      '1',
      '--config',
      'quick.json',
    ];
    const args = { remove: ['remove', ...REMOVED], train: ['train', ...plan] }[command];
    const { child, done } = this.sandbox.start(
      [...(args ?? ['index', this.source, ...plan]), '--json'],
      launcher,
    );
    const times = [];
    const stop = watchIndex(this.index, () => onWrite(child, times.push(performance.now())));
    const result = await done.finally(stop);
    return { ...result, writes: times.length, workingMs: times.at(-1) - times[0] };
  }

  /** What the command does, through the library, which spares a process. */
  private repeat(command, index = this.index) {
    return withEngine({ index, settings: this.settings, threads: 1 }, async (engine) => {
      if (command === 'remove') return engine.remove(REMOVED);
      if (command !== 'train') await engine.index([this.source]);
      return engine.train({ steps: this.steps, seed: SEED, onlyIfNeeded: command !== 'train' });
    });
  }

  /** All that a user can see of the index, which must pass `check`. */
  private observe() {
    const absent = (code) => (error) => (error.code === code ? undefined : Promise.reject(error));
    return withEngine({ index: this.index, threads: 1 }, async (engine) => {
      const status = await engine.status().catch(absent('NO_INDEX'));
      if (!status) return { documents: this.ids.map(() => undefined), examples: 0 };
      expect(await engine.check()).to.deep.include({ ok: true, problems: [] });
      const documents = [];
      for (const id of this.ids) documents.push(await engine.get(id).catch(absent('UNKNOWN_DOCUMENT')));
      const examples = status.training?.examples ?? 0;
      const model = examples > 0 ? await answersOf(engine, 'model') : undefined;
      return { documents, examples, model, ranked: await answersOf(engine, undefined) };
    });
  }

  private async verify(command, { stdout, stderr }) {
    const { before, after } = await this.referenceOf(command);
    const left = await this.observe();
    const isReported = stdout !== '' && !stdout.includes('"error"');
    const isCommitted = isReported || stderr.includes('can be searched now');
    left.documents.forEach((document, at) => {
      const allowed = isCommitted ? [after.documents[at]] : [before.documents[at], after.documents[at]];
      expect(allowed, `${this.ids[at]} after the interruption`).to.deep.include(document);
    });

    const progress = ({ documents, examples }) => JSON.stringify([documents, examples]);
    const isDone = progress(left) === progress(after);
    if (isReported) expect(isDone, 'a reported result is in the index').to.equal(true);
    // Once it is done, `train --steps` rightly trains more, and `remove` rightly finds no such document.
    if (!isDone || command.endsWith('index')) await this.repeat(command);
    expect(await this.observe(), 'the index after the command is run again').to.deep.equal(after);
    return isDone ? 'all' : progress(left) === progress(before) ? 'nothing' : 'part';
  }
}
