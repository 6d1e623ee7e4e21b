import type { Loss, LossInputs } from '../contracts/loss.js';
import { choiceLogits, headInputs } from '../model/t5/heads.js';
import { tokenRowInputs, tokenRows } from '../model/t5/inputs.js';
import { EMBEDDINGS } from '../model/t5/config.js';
import { T5 } from '../model/t5/t5.js';
import { TERM_INPUTS, termWeights, withTermBonus } from '../model/t5/term-head.js';
import { hasTermWeights } from '../model/t5/term-weights.js';
import { Weights } from '../model/weights.js';
import { lossOps } from '../runtime/loss-ops.js';
import {
  add,
  constant,
  div,
  gather,
  logSumExp,
  maximum,
  mul,
  reshape,
  sub,
  sumLast,
  valueAndGradients,
} from '../runtime/ops.js';
import type { Tensor } from '../runtime/ops.js';
import { floatInput, intInput, type Program, type Tensors } from '../runtime/program.js';
import { addPrefix, mapValues, scalar, underPrefix, type Precision } from '../runtime/tensors.js';
import { GRADIENT, ROW_GRADIENT, WEIGHT, type TrainedShapes } from './step-names.js';
import { outputMatrixOf, type Recipe } from './trainables.js';

function lossInputs(
  logits: Tensor,
  mask: Tensor | undefined,
  inputs: Tensors,
  smoothing: number,
): LossInputs {
  const overChoices = (values: Tensor): Tensor => sumLast(mul(values, inputs.choiceMask));
  const normaliser = logSumExp(logits, mask);
  const logProbs = overChoices(
    sub(gather(reshape(logits, [-1]), inputs.choiceCells), gather(normaliser, inputs.choiceSteps)),
  );
  const meanLogit = mask
    ? div(sumLast(mul(logits, mask)), maximum(sumLast(mask), 1))
    : div(sumLast(logits), logits.shape[1]!);
  const uniform = overChoices(gather(sub(meanLogit, normaliser), inputs.choiceSteps));
  return {
    logProbs,
    smoothedLogProbs: smoothing === 0 ? logProbs : add(mul(logProbs, 1 - smoothing), mul(uniform, smoothing)),
    weights: inputs.targetWeights,
    mask: inputs.targetMask,
    stepLogits: logits,
    stepMask: mask ?? constant(scalar(1)),
  };
}

/**
 * One micro-batch's loss, times `share`, and its gradients. The dense ones stay resident and are added to
 * `carry` times what is there, so a batch's first part passes 0 and the rest pass 1.
 */
export function gradientProgram(
  recipe: Recipe,
  trained: TrainedShapes,
  loss: Loss,
  precision: Precision,
): Program {
  const { config, model, training } = recipe;
  const dense = mapValues(trained.dense, (shape) => floatInput(...shape));
  const perChoice = ['examples', 'targets', 'choices'];

  const batchLoss = (trainables: Tensors, inputs: Tensors): Tensor => {
    const weights = new Weights(recipe.parameters, precision, trainables);
    const t5 = new T5(config, weights);
    const { states, memory } = t5.encode(tokenRows('encoder', inputs));
    const { hidden } = t5.decode(tokenRows('decoder', inputs), memory, inputs.memoryMask);
    const { logits: own, mask } = choiceLogits(hidden, weights, outputMatrixOf(recipe), {
      ...inputs,
      ...trainables,
    });
    const logits = hasTermWeights(model)
      ? withTermBonus(own, { ...inputs, termWeights: termWeights(states, weights) })
      : own;
    const losses = loss.compute(
      lossInputs(mask ? add(logits, inputs.edgeOffsets) : logits, mask, inputs, training.labelSmoothing),
      lossOps,
    ) as Tensor;
    return mul(sumLast(losses), inputs.share);
  };

  return {
    inputs: {
      ...tokenRowInputs('encoder', 'rows', 'queryTokens', 'queryTokens'),
      ...tokenRowInputs('decoder', 'rows', 'steps', 'steps'),
      memoryMask: floatInput('rows', 1, 'steps', 'queryTokens'),
      ...headInputs(model, config.width, ['rows', 'steps']),
      ...(trained.sparse.includes(EMBEDDINGS)
        ? { [EMBEDDINGS]: floatInput('usedTokens', config.width) }
        : {}),
      ...(model.softmax === 'children' ? { edgeOffsets: floatInput('edges') } : {}),
      ...(hasTermWeights(model) && TERM_INPUTS),
      targetWeights: floatInput('examples', 'targets'),
      targetMask: floatInput('examples', 'targets'),
      choiceMask: floatInput(...perChoice),
      choiceSteps: intInput(...perChoice),
      choiceCells: intInput(...perChoice),
      share: floatInput(),
      carry: floatInput(),
      ...addPrefix(WEIGHT, dense),
      ...addPrefix(GRADIENT, dense),
    },
    run(inputs) {
      const rows = Object.fromEntries(trained.sparse.map((table) => [table, inputs[table]]));
      const { value, gradients } = valueAndGradients((trainables) => batchLoss(trainables, inputs), {
        ...underPrefix(WEIGHT, inputs),
        ...rows,
      });
      return {
        loss: value,
        ...addPrefix(
          GRADIENT,
          mapValues(dense, (_, name) => add(mul(inputs[GRADIENT + name], inputs.carry), gradients[name])),
        ),
        ...addPrefix(
          ROW_GRADIENT,
          mapValues(rows, (_, table) => gradients[table]),
        ),
      };
    },
  };
}
