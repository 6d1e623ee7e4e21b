import { ADAM, OPTIMIZERS, type Optimizer } from '../model/optimizers.js';
import {
  add,
  div,
  matMul,
  maximum,
  mul,
  rsqrt,
  sqrt,
  square,
  sub,
  sum,
  transpose,
  type Tensor,
} from '../runtime/ops.js';
import { floatInput, type InputSpec, type Program, type Tensors } from '../runtime/program.js';
import { addPrefix, mapValues, underPrefix } from '../runtime/tensors.js';
import { EDGE_VECTORS, GRADIENT, SLOT, WEIGHT, type SparseTable, type TrainedShapes } from './step-names.js';
import type { Recipe } from './trainables.js';

function scalarInputs(optimizer: Optimizer): Record<string, InputSpec> {
  return { ...mapValues(optimizer.scalars(1), () => floatInput()), rate: floatInput() };
}

/** The shape of each statistic that the optimizer keeps, by resident name. */
export function slotShapes({ training }: Recipe, { dense }: TrainedShapes): Record<string, number[]> {
  const slots = Object.entries(dense).map(([name, shape]) =>
    addPrefix(`${SLOT}${name}/`, OPTIMIZERS[training.optimizer].slots(shape)),
  );
  return Object.assign({}, ...slots);
}

/** Clips the resident gradients by their joint norm, and takes one optimizer step with decoupled weight decay. */
export function denseUpdateProgram(recipe: Recipe, trained: TrainedShapes): Program {
  const { optimizer: name, clipNorm, weightDecay } = recipe.training;
  const optimizer = OPTIMIZERS[name];
  const shapes = {
    ...addPrefix(WEIGHT, trained.dense),
    ...addPrefix(GRADIENT, trained.dense),
    ...slotShapes(recipe, trained),
  };
  return {
    inputs: { ...mapValues(shapes, (shape) => floatInput(...shape)), ...scalarInputs(optimizer) },
    run(inputs) {
      const gradients = underPrefix(GRADIENT, inputs);
      // Row by row first: one float32 sum over millions of squares loses digits.
      const squares = Object.values(gradients).map((gradient) => sum(sum(square(gradient), -1)));
      const gradientNorm = sqrt(squares.reduce((total, part) => add(total, part)));
      const clip = div(clipNorm, maximum(add(gradientNorm, 1e-6), clipNorm));
      const kept = sub(1, mul(inputs.rate, weightDecay));
      const outputs: Tensors = { gradientNorm };
      for (const [weight, gradient] of Object.entries(gradients)) {
        const prefix = `${SLOT}${weight}/`;
        const { change, slots } = optimizer.change(gradient, underPrefix(prefix, inputs), {
          ...inputs,
          clip,
        });
        outputs[WEIGHT + weight] = sub(mul(inputs[WEIGHT + weight], kept), change);
        Object.assign(outputs, addPrefix(prefix, slots));
      }
      return outputs;
    },
  };
}

const DAMPED_DIRECTIONS = 2;
const DAMPING = 0.92;
const POWER_ITERATIONS = 3;

/** Shrinks what the rows of `x` have along some orthonormal columns. */
function damped(x: Tensor, directions: Tensor[], damping: number): Tensor {
  return directions.reduce(
    (rest, unit) => sub(rest, matMul(mul(matMul(rest, unit), damping), unit, false, true)),
    x,
  );
}

/** The unit columns along which the rows of `x` have the most energy, by power iteration. */
function mainDirections(x: Tensor, count: number): Tensor[] {
  const normalised = (column: Tensor): Tensor => mul(column, rsqrt(add(sum(square(column)), 1e-30)));
  const directions: Tensor[] = [];
  while (directions.length < count) {
    const rest = damped(x, directions, 1);
    let unit = normalised(transpose(sum(square(rest), 0, true)));
    for (let round = 0; round < POWER_ITERATIONS; round++)
      unit = normalised(matMul(rest, matMul(rest, unit), true));
    directions.push(unit);
  }
  return directions;
}

/**
 * Adam on the gathered rows of a sparse table, each at a rate of its own.
 *
 * An edge vector's gradient is a sum of hidden states, and those are nearly all alike: two directions hold about
 * 97% of the energy and say nothing of the query. Left in, they set Adam's scale, and each step shifts an edge's
 * logit for every query at once. So for edges they are damped, in the gradient and in the step.
 */
export function rowUpdateProgram(width: number, table: SparseTable): Program {
  const rows = floatInput('rows', width);
  return {
    inputs: {
      value: rows,
      gradient: rows,
      mean: rows,
      variance: rows,
      ...scalarInputs(ADAM),
      rate: floatInput('rows', 1),
    },
    run(inputs) {
      const common = mainDirections(inputs.gradient, table === EDGE_VECTORS ? DAMPED_DIRECTIONS : 0);
      const { change, slots } = ADAM.change(damped(inputs.gradient, common, DAMPING), inputs, inputs);
      return { value: sub(inputs.value, damped(change, common, DAMPING)), ...slots };
    },
  };
}
