// A second process for the storage and indexing tests: `node index-process.ts ROLE FOLDER [PATH]`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { defineTable, Store } from '../../storage/index.js';

export const COUNTERS = defineTable('counters');

/** Adds one to two records, which every reader must find equal. */
export const increment = (store) =>
  store.write((tx) => {
    const value = (tx.get(COUNTERS, 'a') ?? 0) + 1;
    tx.put(COUNTERS, 'a', value);
    tx.put(COUNTERS, 'b', value);
    return value;
  });

const ROLES = {
  async lock(folder, name) {
    await new Store(folder).lock(name);
    console.log('ready');
    await sleep(600_000);
  },
  /** Its reads overlap, so its handle is never idle. */
  async server(folder) {
    const store = new Store(folder);
    const readForEver = async (delay) => {
      for (;;) {
        await store.read(async (view) => {
          const a = view.get(COUNTERS, 'a');
          await sleep(delay);
          if (a !== view.get(COUNTERS, 'b')) throw new Error('A read saw two commits.');
          if (delay === 7) console.log(a);
        });
      }
    };
    await Promise.all([7, 11, 13].map(readForEver));
  },
  async writer(folder) {
    for (const store = new Store(folder); ;) console.log(await increment(store));
  },
  /** Kills itself at the given report of this task. */
  async index(folder, path, task, times, settings = '{}') {
    const { openIndexer } = await import('./indexing.js');
    const report = (event) => event.task === task && --times === 0 && process.kill(process.pid, 'SIGKILL');
    await openIndexer(folder, { report, settings: JSON.parse(settings) }).indexer.index([path]);
  },
  /** Reads and tries to write as a user who does not own the folder. */
  async stranger(folder) {
    if (process.getuid() === 0) process.setuid(65534);
    const store = new Store(folder);
    const value = await store.readAtLength((view) => view.require(COUNTERS, 'a'));
    console.log(JSON.stringify([value, await increment(store).catch(({ code }) => code)]));
  },
};

export function startProcess(...args) {
  const loader = new URL('./register-typescript.js', import.meta.url).href;
  const child = spawn(
    process.execPath,
    ['--import', loader, fileURLToPath(import.meta.url), ...args.map(String)],
    {
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  );
  const ended = once(child, 'close');
  const lines = [];
  createInterface({ input: child.stdout }).on('line', (line) => lines.push(line));
  return {
    lines,
    ended,
    async until(isMet) {
      while (!lines.some(isMet)) {
        if (child.exitCode !== null && child.stdout.closed) throw new Error(`The ${args[0]} process ended.`);
        await sleep(5);
      }
    },
    kill: () => (child.kill('SIGKILL'), ended),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  await ROLES[process.argv[2]](...process.argv.slice(3));
