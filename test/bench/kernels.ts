// How fast a model's matrix products run, by the number of rows that share one read of the weights.
import { createRandom } from '../../dist/core/random.js';
import { Device } from '../../dist/core/runtime/device.js';
import { frozenMatMul } from '../../dist/core/runtime/ops.js';
import { floatInput } from '../../dist/core/runtime/program.js';
import { gigaflopsOf } from '../../dist/core/runtime/speed.js';
import { trace } from '../../dist/core/runtime/tracing/trace.js';
import { figure, median, printReport, readArguments, THREADS, timed } from './support.js';

const { flags } = readArguments('npm run bench:kernels -- [flags]', {
  rows: ['10,20,100,1024', 'Row counts, separated by commas.'],
  threads: THREADS,
});
// About as many weights as one stack of flan-t5-small, so that they do not stay in the cache either.
const [WIDTH, INNER, MATRICES] = [512, 1024, 40];
const RUNS = 15;

const random = createRandom(0);
const randomTensor = (shape) => ({
  data: Float32Array.from({ length: shape[0] * shape[1] }, () => (random() - 0.5) / 8),
  shape,
});
const pair = [randomTensor([INNER, WIDTH]), randomTensor([WIDTH, INNER])];
const matrices = Array.from({ length: MATRICES }, (_, at) => ({
  ...pair[at % 2],
  data: pair[at % 2].data.with(0, at / 1000),
  name: `matrix-${at}`,
}));
const device = new Device('cpu', flags.threads);
const rowCounts = flags.rows.split(',').map(Number);

async function gigaflops(precision) {
  const run = ({ x }) => ({ y: matrices.reduce((from, matrix) => frozenMatMul(from, matrix, precision), x) });
  const graphs = await device.load({ chain: await trace({ inputs: { x: floatInput('rows', WIDTH) }, run }) });
  const speeds = [];
  for (const rows of rowCounts) {
    const [x, times] = [randomTensor([rows, WIDTH]), []];
    while (times.length < RUNS) times.push((await timed(() => graphs.run.chain({ x }))).ms);
    speeds.push((2 * rows * WIDTH * INNER * MATRICES) / median(times) / 1e6);
  }
  await graphs.close();
  return speeds;
}

const results = { float32: await gigaflops('float32'), int8: await gigaflops('int8') };
const square = await gigaflopsOf(await device.workspace());
const rows = [
  ...Object.entries(results).map(([precision, speeds]) => [precision, ...speeds.map(figure)]),
  ['float32, square matrices in the cache', ...rowCounts.slice(1).map(() => ''), figure(square)],
];
printReport(
  ['GFLOPS', ...rowCounts.map((count) => `${count} rows`)],
  rows,
  { ...results, square },
  flags.threads,
);
