import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import { tinyBackbone } from './tiny-backbone.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const RUN = join(ROOT, 'bin', 'run.js');

export const NOTES = {
  'notes/tea.md':
    '---\nteam: kitchen\n---\n# Green tea\n\n## Steeping\n\nSteep the leaves for two minutes in water just off the boil.\n',
  'notes/bike.md':
    '# Flat tyres\n\nLever the tyre off the rim, find the puncture and patch the inner tube.\n',
  'notes/tax.txt': 'File the tax return before April and keep every receipt for six years.\n',
};

export function jsonLines(records) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}

const sandboxes = [];
process.on('exit', () => sandboxes.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A folder, with a plugin store of its own, in which the built command runs. `npm run build` comes first. */
export class Sandbox {
  folder = mkdtempSync(join(tmpdir(), 'pdmr-cli-'));
  env = { ...process.env, PDMR_ENGINE_DATA_DIR: this.path('.plugins') };

  constructor(files = {}) {
    sandboxes.push(this.folder);
    this.write({ 'tiny.json': JSON.stringify({ backbone: tinyBackbone(), guides: ['bm25'] }), ...files });
  }

  path(file) {
    return join(this.folder, file);
  }

  write(files) {
    for (const [file, text] of Object.entries<string>(files)) {
      mkdirSync(dirname(this.path(file)), { recursive: true });
      writeFileSync(this.path(file), text);
    }
  }

  start(args, command = [process.execPath, RUN]) {
    const child = spawn(command[0], [...command.slice(1), ...args], { cwd: this.folder, env: this.env });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    const done = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));
    const until = async (name, pattern) => {
      while (!pattern.test(output[name])) {
        const ended = await Promise.race([once(child[name], 'data').then(() => false), done]);
        if (ended) expect(output[name], output.stderr).to.match(pattern);
      }
    };
    return { child, done, until };
  }

  run(...args) {
    return this.start(args).done;
  }

  /** Runs a command that must succeed. */
  async ok(...args) {
    const result = await this.run(...args);
    expect(result.code, result.stdout + result.stderr).to.equal(0);
    return result;
  }

  async json(...args) {
    return JSON.parse((await this.ok(...args, '--json')).stdout);
  }

  /** The ids that a query finds. */
  async ids(...args) {
    return (await this.json('query', ...args)).results.map(({ id }) => id);
  }
}
