import {
  add,
  div,
  matMul,
  maximum,
  mean,
  mul,
  rsqrt,
  sqrt,
  square,
  sub,
  sum,
  constant,
  withLastAxis,
  type Tensor,
} from '../runtime/ops.js';
import type { Tensors } from '../runtime/program.js';

export interface Optimizer {
  /** The shapes of the running statistics that it keeps for a weight. */
  slots<Length>(shape: Length[]): Record<string, (Length | 1)[]>;
  /** The numbers that depend on the step, counted from 1, which `change` then gets as tensors. */
  scalars(step: number): Record<string, number>;
  /** What to subtract from the weight, and the new statistics. `scalars` also has `rate`, and `clip` for the gradient. */
  change(gradient: Tensor, slots: Tensors, scalars: Tensors): { change: Tensor; slots: Tensors };
}

/** Moves a running average towards a new value. */
function blend(average: Tensor, value: Tensor, share: Tensor | number): Tensor {
  return add(average, mul(sub(value, average), share));
}

const [BETA1, BETA2, ADAM_EPSILON] = [0.9, 0.999, 1e-8];

export const ADAM: Optimizer = {
  slots: (shape) => ({ mean: shape, variance: shape }),
  scalars: (step) => ({ correction: Math.sqrt(1 - BETA2 ** step) / (1 - BETA1 ** step) }),
  change(raw, old, { correction, clip, rate }) {
    const gradient = clip ? mul(raw, clip) : raw;
    const slots = {
      mean: blend(old.mean, gradient, 1 - BETA1),
      variance: blend(old.variance, square(gradient), 1 - BETA2),
    };
    return {
      change: mul(div(slots.mean, add(sqrt(slots.variance), ADAM_EPSILON)), mul(correction, rate)),
      slots,
    };
  },
};

const ADAFACTOR_EPSILON = 1e-30;

/** Shazeer and Stern (2018), without momentum, relative steps or parameter scaling. */
export const ADAFACTOR: Optimizer = {
  slots: <Length>(shape: Length[]): Record<string, (Length | 1)[]> =>
    shape.length === 2 ? { rows: [shape[0], 1], columns: [1, shape[1]] } : { squares: shape },
  scalars: (step) => ({ share: step ** -0.8 }),
  // A pass over a whole matrix costs more than all else, so every factor is first joined to a row's or a column's.
  change(gradient, old, { share, clip, rate }): ReturnType<Optimizer['change']> {
    const squared = square(gradient);
    const average = (slot: Tensor, value: Tensor): Tensor =>
      blend(slot, add(mul(value, square(clip)), ADAFACTOR_EPSILON), share);
    const pace = (meanSquare: Tensor): Tensor =>
      div(mul(rate, clip), maximum(mul(sqrt(meanSquare), clip), 1));
    if (old.squares) {
      const squares = average(old.squares, squared);
      const scaled = mul(gradient, rsqrt(squares));
      return { change: mul(scaled, pace(mean(square(scaled)))), slots: { squares } };
    }
    const [height, width] = gradient.shape;
    const rows = average(old.rows, div(withLastAxis(sum(squared, -1)), width));
    const evenly = constant({ data: new Float32Array(height).fill(1 / height), shape: [1, height] });
    const columns = average(old.columns, matMul(evenly, squared));
    const shares = div(rows, mean(rows));
    const ofRows = matMul(squared, div(1 / width, columns), false, true);
    const rowFactors = mul(rsqrt(shares), pace(mean(div(ofRows, shares))));
    return { change: mul(mul(gradient, rowFactors), rsqrt(columns)), slots: { rows, columns } };
  },
};

export const OPTIMIZERS = { adam: ADAM, adafactor: ADAFACTOR };
