import { add, div, maximum, mean, mul, rsqrt, sqrt, square, sub, type Tensor } from '../runtime/ops.js';
import type { Tensors } from '../runtime/program.js';

export interface Optimizer {
  /** The shapes of the running statistics that it keeps for a weight. */
  slots<Length>(shape: Length[]): Record<string, (Length | 1)[]>;
  /** The numbers that depend on the step, counted from 1, which `direction` then gets as tensors. */
  scalars(step: number): Record<string, number>;
  /** What to subtract from the weight at a learning rate of 1, and the new statistics. */
  direction(gradient: Tensor, slots: Tensors, scalars: Tensors): { direction: Tensor; slots: Tensors };
}

/** Moves a running average towards a new value. */
function blend(average: Tensor, value: Tensor, share: Tensor | number): Tensor {
  return add(average, mul(sub(value, average), share));
}

const [BETA1, BETA2, ADAM_EPSILON] = [0.9, 0.999, 1e-8];

export const ADAM: Optimizer = {
  slots: (shape) => ({ mean: shape, variance: shape }),
  scalars: (step) => ({ correction: Math.sqrt(1 - BETA2 ** step) / (1 - BETA1 ** step) }),
  direction(gradient, old, { correction }) {
    const slots = {
      mean: blend(old.mean, gradient, 1 - BETA1),
      variance: blend(old.variance, square(gradient), 1 - BETA2),
    };
    return { direction: mul(div(slots.mean, add(sqrt(slots.variance), ADAM_EPSILON)), correction), slots };
  },
};

const ADAFACTOR_EPSILON = 1e-30;

/** Shazeer and Stern (2018), without momentum, relative steps or parameter scaling. */
export const ADAFACTOR: Optimizer = {
  slots: <Length>(shape: Length[]): Record<string, (Length | 1)[]> =>
    shape.length === 2 ? { rows: [shape[0], 1], columns: [1, shape[1]] } : { squares: shape },
  scalars: (step) => ({ share: step ** -0.8 }),
  direction(gradient, old, { share }) {
    const squared = square(gradient);
    const average = (slot: Tensor, value: Tensor): Tensor =>
      blend(slot, add(value, ADAFACTOR_EPSILON), share);
    const slots: Tensors = old.squares
      ? { squares: average(old.squares, squared) }
      : {
          rows: average(old.rows, mean(squared, 1, true)),
          columns: average(old.columns, mean(squared, 0, true)),
        };
    const scaled = slots.squares
      ? mul(gradient, rsqrt(slots.squares))
      : mul(mul(gradient, rsqrt(div(slots.rows, mean(slots.rows)))), rsqrt(slots.columns));
    return { direction: div(scaled, maximum(sqrt(mean(square(scaled))), 1)), slots };
  },
};

export const OPTIMIZERS = { adam: ADAM, adafactor: ADAFACTOR };
