import { ADAM, OPTIMIZERS, type Optimizer } from '../model/optimizers.js';
import { add, div, maximum, mul, sqrt, square, sub, sum } from '../runtime/ops.js';
import { floatInput, type InputSpec, type Program, type Tensors } from '../runtime/program.js';
import { addPrefix, mapValues, underPrefix } from '../runtime/tensors.js';
import { GRADIENT, SLOT, WEIGHT, type TrainedShapes } from './step-names.js';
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
        const { direction, slots } = optimizer.direction(
          mul(gradient, clip),
          underPrefix(prefix, inputs),
          inputs,
        );
        outputs[WEIGHT + weight] = sub(mul(inputs[WEIGHT + weight], kept), mul(direction, inputs.rate));
        Object.assign(outputs, addPrefix(prefix, slots));
      }
      return outputs;
    },
  };
}

/** Adam on the gathered rows of a sparse table, each at a rate of its own. */
export function rowUpdateProgram(width: number): Program {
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
      const { direction, slots } = ADAM.direction(inputs.gradient, inputs, inputs);
      return { value: sub(inputs.value, mul(direction, inputs.rate)), ...slots };
    },
  };
}
