// What the benchmarks share. They measure the built product, so `npm run build` comes first.
import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs, promisify } from 'node:util';
import { openEngine } from '../../dist/index.js';

export const RUN = fileURLToPath(new URL('../../bin/run.js', import.meta.url));

/** Reads `DATA... --flag VALUE`. A flag is `[default, help]`, and its default gives its type. */
export function readArguments(usage, table): { folders: string[]; flags: any } {
  const entries = Object.entries<[any, string]>({ ...table, help: [false, 'Print this.'] });
  const options = entries.map(([name, [value]]) => [name, { type: value === false ? 'boolean' : 'string' }]);
  const { values, positionals } = parseArgs({ allowPositionals: true, options: Object.fromEntries(options) });
  if (values.help || (usage.includes('DATA') && positionals.length === 0)) {
    console.log(`Usage: ${usage}`);
    for (const [name, [value, help]] of entries)
      console.log(`  --${name.padEnd(20)}${help}${value ? ` Default: ${value}` : ''}`);
    process.exit(values.help ? 0 : 2);
  }
  const flags = entries.map(([name, [fallback]]) => {
    const value = values[name] ?? fallback;
    if (typeof fallback !== 'number') return [name, value];
    if (!(Number(value) >= 0)) throw new Error(`--${name} takes a number, not ${value}.`);
    return [name, Number(value)];
  });
  return { folders: positionals.map((folder) => resolve(folder)), flags: Object.fromEntries(flags) };
}

/** The names in a comma-separated flag, each of which must be known. */
export function chosen(list, known) {
  const names = list.split(',').filter(Boolean);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new Error(`${unknown} is none of ${known.join(', ')}.`);
  return names;
}

export const THREADS = [availableParallelism(), 'CPU threads.'];

/** A folder that lasts as long as this process. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'pdmr-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The result of `make(folder)`, which is kept beside that folder so that it runs only once. */
export async function remembered(folder, make) {
  const file = `${folder}.json`;
  if (!existsSync(file)) writeFileSync(file, JSON.stringify(await make(folder)));
  return JSON.parse(readFileSync(file, 'utf8'));
}

export async function withEngine(options, use) {
  const engine = await openEngine(options);
  try {
    return await use(engine);
  } finally {
    await engine.close();
  }
}

/** The documents of a BEIR folder. */
export function readCorpus(data) {
  const lines = readFileSync(join(data, 'corpus.jsonl'), 'utf8').split('\n').filter(Boolean);
  return lines.map((line) => JSON.parse(line)).map(({ _id, title, text }) => ({ id: _id, title, text }));
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export async function timed(work) {
  const started = performance.now();
  const result = await work();
  return { result, ms: performance.now() - started };
}

/** Runs a process that must succeed, and parses the JSON that it prints. */
export async function runJson([command, ...args], options = {}) {
  const run = () => promisify(execFile)(command, args.map(String), { maxBuffer: 2 ** 30, ...options });
  const { result, ms } = await timed(run).catch((error) => {
    throw new Error(`${error.message}${error.stdout ?? ''}`);
  });
  return { output: JSON.parse(result.stdout), ms };
}

export const figure = (value) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));
export const verdict = (isMet) => (isMet ? 'met' : 'missed');

/** Prints a Markdown table, the hardware, and `results` as one line of JSON. */
export function printReport(header, rows, results, threads?) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  const hardware = {
    cpu: cpus()[0].model.trim(),
    cores: availableParallelism(),
    gigabytes: Math.round(totalmem() / 2 ** 30),
    node: process.version,
    threads,
  };
  console.log([header, header.map(() => '---'), ...rows].map(line).join('\n'));
  const used = threads ? `, ${threads} thread${threads === 1 ? '' : 's'}` : '';
  console.log(
    `\n${hardware.cpu}, ${hardware.cores} cores, ${hardware.gigabytes} GB, Node ${hardware.node}${used}.`,
  );
  console.log(`\n${JSON.stringify({ hardware, arguments: process.argv.slice(2), results })}`);
}
