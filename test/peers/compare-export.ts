// Trains for two steps, exports, and has `transformers` repeat the searches. With --accelerate, it then
// trains the export on two CPU processes, imports the outcome and compares that too.
// PYTHON=python node --import ./test/support/register-typescript.js test/peers/compare-export.ts
//   [--backbone NAME] [--settings JSON] [--accelerate]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { openEngine } from '../../index.js';
import { DOCUMENTS, SMALL_PAPER } from '../support/small-beir.js';
import { tinyBackbone } from '../support/tiny-backbone.js';

const WIDTH = 10;
const { values } = parseArgs({
  options: {
    backbone: { type: 'string' },
    settings: { type: 'string', default: '{}' },
    accelerate: { type: 'boolean' },
  },
});
const folder = mkdtempSync(join(tmpdir(), 'pdmr-peer-'));
const at = (name) => join(folder, name);
const source = (path) => fileURLToPath(new URL(path, import.meta.url));

async function python(args, env = {}) {
  const child = spawn(process.env.PYTHON ?? 'python3', args, {
    stdio: 'inherit',
    env: { ...process.env, HF_HUB_OFFLINE: '1', ...env },
  });
  const [code] = await once(child, 'close');
  if (code !== 0) throw new Error(`Python ended with ${code}.`);
}

/** The two meet through a file and talk over loopback. A launcher would listen on every interface. */
function trainOnTwoProcesses() {
  const start = `import os, runpy, sys, torch.distributed as group
group.init_process_group("gloo", "file://" + sys.argv.pop(), rank=int(os.environ["RANK"]), world_size=2)
runpy.run_path(sys.argv.pop(1), run_name="__main__")`;
  const args = [
    '-c',
    start,
    source('../../examples/accelerate/train.py'),
    ...['model', 'examples.jsonl', 'trained', 'meeting'].map(at),
  ];
  const env = {
    ACCELERATE_USE_CPU: 'true',
    WORLD_SIZE: '2',
    LOCAL_WORLD_SIZE: '2',
    MASTER_ADDR: '127.0.0.1',
    GLOO_SOCKET_IFNAME: 'lo',
    OMP_NUM_THREADS: '1',
  };
  return Promise.all(['0', '1'].map((rank) => python(args, { ...env, RANK: rank, LOCAL_RANK: rank })));
}

async function compare(engine, model) {
  const results = [];
  for (const query of DOCUMENTS.map(({ id }) => `What does one ${id} cost?`)) {
    const hits = [];
    for (const { id, score, passage } of (await engine.search(query, { k: WIDTH })).results) {
      const { passages } = await engine.get(id);
      hits.push({
        id,
        score,
        passage: passages.findIndex(({ identifier }) => identifier === passage.identifier),
      });
    }
    results.push([query, hits]);
  }
  writeFileSync(at('results.json'), JSON.stringify({ width: WIDTH, results }));
  await python([source('compare_export.py'), model, at('identifiers.jsonl'), at('results.json')]);
}

const settings = {
  ...SMALL_PAPER,
  backbone: values.backbone ?? tinyBackbone(),
  ...JSON.parse(values.settings),
};
const engine = await openEngine({ index: at('index'), settings, device: 'cpu', threads: 1 });
try {
  await engine.add(DOCUMENTS);
  await engine.train({ steps: 2 });
  await engine.export({
    model: at('model'),
    identifiers: at('identifiers.jsonl'),
    examples: at('examples.jsonl'),
  });
  await compare(engine, at('model'));
  if (values.accelerate) {
    await trainOnTwoProcesses();
    await engine.import(at('trained'));
    await compare(engine, at('trained'));
  }
} finally {
  await engine.close();
  rmSync(folder, { recursive: true, force: true });
}
