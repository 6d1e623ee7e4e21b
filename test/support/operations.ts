import { expect } from 'chai';
import * as tf from '@tensorflow/tfjs';
import { createRandom } from '../../core/random.js';
import { EagerWorkspace } from '../../core/runtime/eager-workspace.js';
import * as ops from '../../core/runtime/ops.js';
import { floatInput, intInput } from '../../core/runtime/program.js';
import { addPrefix, mapValues, sizeOf } from '../../core/runtime/tensors.js';

const WIDTH = 6;

export function randomTensor(shape, random) {
  return { data: Float32Array.from({ length: sizeOf(shape) }, () => 2 * random() - 1), shape };
}

// Large enough for its bytes to lie outside the graph, even in int8.
const matrix = { ...randomTensor([200, WIDTH], createRandom(1)), name: 'matrix' };
const positive = (x) => ops.add(ops.square(x), 0.5);

const INPUTS = {
  x: floatInput('rows', WIDTH),
  y: floatInput('rows', WIDTH),
  other: floatInput('others', WIDTH),
  vector: floatInput(WIDTH),
  cube: floatInput('rows', 2, 'others', WIDTH),
  ids: intInput('others', 'picks'),
  groups: intInput('rows'),
};

/** By name: an operation, and the inputs that it is differentiated by. */
export const OPERATIONS = {
  add: [({ x, vector }) => ops.add(x, vector), 'x', 'vector'],
  sub: [({ x, y }) => ops.sub(x, ops.withLastAxis(ops.sumLast(y))), 'x', 'y'],
  mul: [({ x, vector }) => ops.mul(x, vector), 'x', 'vector'],
  div: [({ x, y }) => ops.div(x, positive(y)), 'x', 'y'],
  neg: [({ x }) => ops.neg(x), 'x'],
  exp: [({ x }) => ops.exp(x), 'x'],
  log: [({ x }) => ops.log(positive(x)), 'x'],
  sqrt: [({ x }) => ops.sqrt(positive(x)), 'x'],
  rsqrt: [({ x }) => ops.rsqrt(positive(x)), 'x'],
  relu: [({ x }) => ops.relu(x), 'x'],
  tanh: [({ x }) => ops.tanh(x), 'x'],
  tanhGelu: [({ x }) => ops.tanhGelu(ops.mul(x, 3)), 'x'],
  softmax: [({ cube }) => ops.softmax(cube), 'cube'],
  sumLast: [({ cube }) => ops.sumLast(cube), 'cube'],
  logSumExp: [({ x }) => ops.logSumExp(x), 'x'],
  'masked logSumExp': [
    ({ x, y, groups }) => ops.logSumExp(ops.matMul(x, y, false, true), ops.sameGroup(groups, groups)),
    'x',
  ],
  rmsNorm: [({ x, vector }) => ops.rmsNorm(x, vector, 1e-6), 'x', 'vector'],
  matMul: [({ x, other }) => ops.matMul(ops.matMul(x, other, false, true), x, true), 'x', 'other'],
  'batched matMul': [({ cube }) => ops.matMul(ops.matMul(cube, cube, false, true), cube), 'cube'],
  reshape: [({ cube }) => ops.reshape(ops.square(cube), [-1, WIDTH]), 'cube'],
  transpose: [({ cube }) => ops.transpose(cube, [2, 0, 3, 1]), 'cube'],
  gather: [({ x, ids }) => ops.gather(x, ids), 'x'],
  'flat gather': [({ x, ids }) => ops.gather(ops.reshape(x, [-1]), ops.reshape(ids, [-1])), 'x'],
  'gathers and sums of one table': [
    ({ x, ids, groups }) => {
      const flat = ops.gather(ops.reshape(x, [-1]), groups);
      const rows = ops.sumLast(ops.reshape(ops.square(ops.gather(x, ids)), [-1]));
      return ops.add(
        ops.mul(ops.add(flat, ops.sumLast(x)), ops.sumLast(ops.exp(ops.gather(x, groups)))),
        rows,
      );
    },
    'x',
  ],
  highest: [({ x }) => ops.concat(Object.values(ops.highest(x, 3)), 1)],
  scatterAdd: [({ x, groups }) => ops.scatterAdd(x, groups, x.shape), 'x'],
  frozenMatMul: [({ x }) => ops.frozenMatMul(x, matrix, 'float32'), 'x'],
  'int8 frozenMatMul': [({ x }) => ops.frozenMatMul(x, matrix, 'int8'), 'x'],
  frozenRows: [({ ids }) => ops.frozenRows(matrix, ids, 'float32')],
  'int8 frozenRows': [({ ids }) => ops.frozenRows(matrix, ids, 'int8')],
  maximum: [({ x, y }) => ops.maximum(x, y)],
  'sum and mean': [({ x }) => ops.add(ops.sum(x, 0, true), ops.add(ops.mean(x, 1, true), ops.mean(x)))],
  concat: [({ x, other }) => ops.concat([x, other], 0)],
  layerNorm: [({ x, vector }) => ops.layerNorm(x, vector, ops.neg(vector), 1e-12)],
  gelu: [({ x }) => ops.gelu(ops.mul(x, 3))],
};

/** An operation's result, and the gradients of `total`, a sum in which each of its entries counts differently. */
export function programOf([operation, ...by]) {
  const total = (inputs) => ops.sumLast(ops.reshape(ops.square(ops.add(operation(inputs), 0.5)), [-1]));
  return {
    inputs: INPUTS,
    run(inputs) {
      if (by.length === 0) return { result: operation(inputs) };
      const varied = Object.fromEntries(by.map((name) => [name, inputs[name]]));
      const { value, gradients } = ops.valueAndGradients((of) => total({ ...inputs, ...of }), varied);
      return { result: operation(inputs), total: value, ...addPrefix('gradient of ', gradients) };
    },
  };
}

export function feedsFor(lengths, seed = 0) {
  const random = createRandom(seed);
  return mapValues(INPUTS, ({ shape, dtype }) => {
    const tensor = randomTensor(
      shape.map((length) => lengths[length] ?? length),
      random,
    );
    if (dtype === 'float32') return tensor;
    return { ...tensor, data: Int32Array.from(tensor.data, (value) => Math.abs(value) * lengths.rows) };
  });
}

/** `tolerance` is a share of each tensor's largest entry. */
export function expectSameTensors(actual, expected, tolerance) {
  expect(actual).to.have.all.keys(Object.keys(expected));
  for (const [name, { data, shape }] of Object.entries(expected)) {
    expect(actual[name].shape, name).to.deep.equal(shape);
    const largest = data.reduce((max, value) => Math.max(max, Math.abs(value)), 0.1);
    const error = data.reduce((max, value, i) => Math.max(max, Math.abs(value - actual[name].data[i])), 0);
    expect(error / largest, name).to.be.at.most(tolerance);
  }
}

/** TensorFlow.js's own plain JavaScript kernels, without their advice to install faster ones. */
export function referenceWorkspace() {
  tf.findBackend('cpu').firstUse = false;
  return new EagerWorkspace('cpu');
}

/** Lengths of 1 broadcast, and equal lengths can be mistaken for each other. */
const LENGTHS = [
  { rows: 3, others: 5, picks: 2 },
  { rows: 1, others: 1, picks: 1 },
  { rows: WIDTH, others: WIDTH, picks: WIDTH },
  { rows: 17, others: 2, picks: 9 },
];

export async function expectOperationMatches(
  workspace,
  name,
  { tolerance = 1e-4, shapes = LENGTHS.length } = {},
) {
  const program = programOf(OPERATIONS[name]);
  const reference = referenceWorkspace();
  const [actual, expected] = [await workspace.compile(program), await reference.compile(program)];
  for (const [seed, lengths] of LENGTHS.slice(0, shapes).entries()) {
    const feeds = feedsFor(lengths, seed);
    expectSameTensors(await actual(feeds), await expected(feeds), name.startsWith('int8') ? 0.02 : tolerance);
  }
  await reference.close();
}
