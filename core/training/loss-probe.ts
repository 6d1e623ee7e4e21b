import type { Loss, LossTarget, Tensor, TensorOps } from '../contracts/loss.js';
import { createRandom } from '../random.js';

/** A tensor of rank 0 to 2 in plain float32 numbers. */
class Values implements Tensor {
  constructor(
    readonly shape: readonly number[],
    readonly data: Float32Array,
  ) {}

  /** Broadcasts along any axis of length 1. */
  at(row: number, column: number): number {
    const [rows, columns] = asMatrix(this.shape);
    return this.data[(row % rows) * columns + (column % columns)];
  }
}

function asMatrix(shape: readonly number[]): [rows: number, columns: number] {
  return [shape.at(-2) ?? 1, shape.at(-1) ?? 1];
}

function tabulate(shape: readonly number[], valueAt: (row: number, column: number) => number): Values {
  const [rows, columns] = asMatrix(shape);
  const data = Float32Array.from({ length: rows * columns }, (_, i) =>
    valueAt(Math.floor(i / columns), i % columns),
  );
  return new Values(shape, data);
}

function valuesOf(operand: Tensor | number): Values {
  if (typeof operand === 'number') return tabulate([], () => operand);
  if (operand instanceof Values) return operand;
  throw new Error('an operand is neither a number nor a tensor from the inputs or the operations');
}

function binary(combine: (a: number, b: number) => number): TensorOps['add'] {
  return (left, right) => {
    const [a, b] = [valuesOf(left), valuesOf(right)];
    const rank = Math.max(a.shape.length, b.shape.length);
    const shape = Array.from({ length: rank }, (_, axis) => {
      const [m, n] = [a, b].map((x) => x.shape.at(axis - rank) ?? 1);
      if (m !== n && m !== 1 && n !== 1)
        throw new Error(`shapes [${a.shape}] and [${b.shape}] do not broadcast`);
      return Math.max(m, n);
    });
    return tabulate(shape, (row, column) => combine(a.at(row, column), b.at(row, column)));
  };
}

function unary(change: (x: number) => number): TensorOps['neg'] {
  return (x) => new Values(x.shape, valuesOf(x).data.map(change));
}

function alongLastAxis(x: Tensor, reduce: (row: Float32Array) => number): Tensor {
  const { shape, data } = valuesOf(x);
  const [, columns] = asMatrix(shape);
  return tabulate(shape.slice(0, -1), (_, row) => reduce(data.subarray(row * columns, (row + 1) * columns)));
}

const total = (row: Float32Array): number => row.reduce((sum, value) => sum + value, 0);
const MASKED = -1e9;

const plainOps: TensorOps = {
  add: binary((a, b) => a + b),
  sub: binary((a, b) => a - b),
  mul: binary((a, b) => a * b),
  div: binary((a, b) => a / b),
  neg: unary((x) => -x),
  exp: unary(Math.exp),
  log: unary(Math.log),
  square: unary((x) => x * x),
  relu: unary((x) => Math.max(x, 0)),
  sum: (x) => alongLastAxis(x, total),
  logSumExp: (x, mask) =>
    alongLastAxis(binary((value, kept) => value + (1 - kept) * MASKED)(x, mask), (row) => {
      const peak = Math.max(...row);
      return peak + Math.log(total(row.map((value) => Math.exp(value - peak))));
    }),
};

export interface LossProbe {
  /** For each example: what `prepare` picked, and the log-probability that each target was given. */
  targets: (LossTarget & { logProb: number })[][];
  losses: number[];
}

/** How many identifiers each example has, and how unlikely they are. `exp` of the last two underflows float32. */
const EXAMPLES = [
  { identifierCount: 1, surprise: 0 },
  { identifierCount: 1, surprise: 1 },
  { identifierCount: 2, surprise: 2 },
  { identifierCount: 5, surprise: 4 },
  { identifierCount: 3, surprise: 120 },
  { identifierCount: 300, surprise: 120 },
];
const STEP_SHAPE = [7, 4];

/** Runs both halves of a loss on a small fixed batch with padding. It needs no model and no tensor back end. */
export function evaluateLoss(loss: Loss): LossProbe {
  const random = createRandom(1);
  const targets = EXAMPLES.map(({ identifierCount, surprise }) =>
    loss
      .prepare({ identifierCount, primary: Math.floor(identifierCount / 2), random })
      .map((target) => ({ ...target, logProb: -surprise * (1 + target.identifier / identifierCount) })),
  );
  const shape = [targets.length, 1 + Math.max(...targets.map(({ length }) => length))];
  const logProbs = tabulate(shape, (row, column) => targets[row][column]?.logProb ?? 0);
  const losses = loss.compute(
    {
      logProbs,
      smoothedLogProbs: logProbs,
      weights: tabulate(shape, (row, column) => targets[row][column]?.weight ?? 0),
      mask: tabulate(shape, (row, column) => Number(column < targets[row].length)),
      stepLogits: tabulate(STEP_SHAPE, () => 8 * random() - 4),
      stepMask: tabulate(STEP_SHAPE, (row, column) => Number(column <= row + 1)),
    },
    plainOps,
  );
  return { targets, losses: [...valuesOf(losses).data] };
}
