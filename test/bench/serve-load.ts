// Loads `serve` on loopback with the default models: alone at 1 and 32 clients, then at 32 while documents
// are written and `train` runs. Exits 1 if any request fails.
//   npm run bench:serve -- BEIR_FOLDER [--seconds 60] [--index DIR] [--budget 1m]
import { execFile } from 'node:child_process';
import { cp } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs, promisify } from 'node:util';
import { readQueries } from '../../index.js';
import { jsonLines, Sandbox } from '../support/cli.js';
import { send, spawnServer } from '../support/served.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seconds: { type: 'string', default: '60' },
    // A trained index of that folder. The run works on a copy of it.
    index: { type: 'string' },
    budget: { type: 'string', default: '1m' },
  },
});
const seconds = Number(values.seconds);
if (positionals.length !== 1 || !(seconds >= 1 && seconds <= 600)) {
  throw new Error('Give one BEIR folder, and --seconds from 1 to 600.');
}
const data = resolve(positionals[0]);
const queries = (await readQueries(resolve(data, 'queries.jsonl'))).map(({ text }) => text);
const sandbox = new Sandbox();
if (values.index) await cp(values.index, sandbox.path('.pdmr'), { recursive: true });
else await sandbox.ok('index', data, '--budget', values.budget);

const { url, child, done } = await spawnServer(sandbox, '--allow-writes');
const failures = new Map<string, number>();
let nextQuery = 0;

async function request(path, options?) {
  const { status, body } = await send(url, path, options).catch((error) => ({
    status: error.code,
    body: {},
  }));
  const kind = `${options?.method ?? 'GET'} ${status} ${body.error?.message ?? ''}`;
  if (status !== 200) failures.set(kind, (failures.get(kind) ?? 0) + 1);
  return body;
}

async function searchLoad(name, clients, duration) {
  const [start, times] = [performance.now(), []];
  const client = async () => {
    while (performance.now() - start < duration * 1000) {
      const sent = performance.now();
      await request(`/search?${new URLSearchParams({ q: queries[nextQuery++ % queries.length] })}`);
      times.push(performance.now() - sent);
    }
  };
  await Promise.all(Array.from({ length: clients }, client));
  const perSecond = (1000 * times.length) / (performance.now() - start);
  times.sort((a, b) => a - b);
  const at = (share) => times[Math.floor(share * (times.length - 1))].toFixed(0);
  console.log(
    `${name}: ${times.length} searches, ${perSecond.toFixed(1)}/s, median ${at(0.5)} ms, p99 ${at(0.99)} ms`,
  );
  return perSecond;
}

async function residentMegabytes() {
  const { stdout } = await promisify(execFile)('ps', ['-o', 'rss=', '-p', String(child.pid)]);
  return Math.round(Number(stdout) / 1024);
}

const note = (id, round) => ({ id, title: `Note ${round}`, text: queries[round % queries.length] });

async function underChange() {
  let running = true;
  const repeat = async (pause, work) => {
    let round = 0;
    for (; running; await sleep(pause)) await work(round++);
    return round;
  };
  const examples = async () => (await request('/status')).training.examples;
  const [before, memory] = [await examples(), []];
  const rounds = Promise.all([
    // Short runs, so that new checkpoints appear while the clients are at work.
    repeat(0, () => sandbox.ok('train', '--budget', `${Math.ceil(seconds / 6)}s`)),
    repeat(250, async (round) => {
      await request('/documents', { method: 'POST', json: { documents: [note(`http-${round}`, round)] } });
      if (round >= 10) await request(`/documents?id=http-${round - 10}`, { method: 'DELETE' });
    }),
    repeat(2000, (round) => {
      sandbox.write({ 'notes.jsonl': jsonLines([note(`file-${round}`, round)]) });
      return sandbox.ok('index', 'notes.jsonl', '--no-train');
    }),
    repeat((seconds * 1000) / 12, async () => memory.push(await residentMegabytes())),
  ]);
  const load = searchLoad('32 clients, with writes and training', 32, seconds).then(async () => {
    console.log(`examples in checkpoints served during the run: ${(await examples()) - before}`);
  });
  const [[trainings, writes, commits]] = await Promise.all([rounds, load.finally(() => (running = false))]);
  console.log(
    `${writes} documents written by HTTP, ${commits} by other processes; ${trainings} runs of train`,
  );
  console.log(`resident MiB, every ${(seconds / 12).toFixed(1)} s: ${memory.join(' ')}`);
}

try {
  await searchLoad('warm-up', 32, Math.min(3, seconds / 4));
  const one = await searchLoad('1 client', 1, seconds / 4);
  const many = await searchLoad('32 clients', 32, seconds / 4);
  console.log(`throughput at 32 clients is ${(many / one).toFixed(2)} times that of one`);
  await underChange();
} finally {
  child.kill('SIGTERM');
}
const failed = [...failures.values()].reduce((sum, count) => sum + count, 0);
console.log(`failed requests: ${failed}; the server's exit code: ${(await done).code}`);
for (const [kind, count] of failures) console.log(`  ${count} × ${kind}`);
process.exitCode = failed > 0 ? 1 : 0;
