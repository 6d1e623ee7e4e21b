import { highest, logSumExp, sub, withLastAxis } from '../../runtime/ops.js';
import { floatInput, type Graph, type InputSpec, type Program, type Tensors } from '../../runtime/program.js';
import { mapValues } from '../../runtime/tensors.js';
import { trace } from '../../runtime/tracing/trace.js';
import type { KeysAndValues } from '../attention.js';
import type { Weights } from '../weights.js';
import { OUTPUT_MATRIX, type T5Config } from './config.js';
import { choiceLogits, headInputs, type HeadSettings } from './heads.js';
import { tokenRowInputs, tokenRows } from './inputs.js';
import type { T5Part } from './session.js';
import { T5 } from './t5.js';
import { TERM_INPUTS, termWeights, withTermBonus } from './term-head.js';
import { hasTermWeights } from './term-weights.js';

function flatten<Value>(name: string, layers: { keys: Value; values: Value }[]): Record<string, Value> {
  return Object.fromEntries(
    layers.flatMap(({ keys, values }, layer) => [
      [`${name}.${layer}.keys`, keys],
      [`${name}.${layer}.values`, values],
    ]),
  );
}

/** `rows` is the decoder's: search packs its queries into one, and generation gives each prompt its own. */
export function inferencePrograms(
  config: T5Config,
  weights: Weights,
  head: HeadSettings,
  rows: 1 | 'rows' = 1,
): Record<T5Part, Program> {
  const t5 = new T5(config, weights);
  const weighsTerms = hasTermWeights(head);
  const layers = [...Array(config.decoderLayers).keys()];
  const cacheInputs = (name: string): Record<string, InputSpec> => {
    const spec = floatInput(rows, config.heads, name, config.headWidth);
    return flatten(
      name,
      layers.map(() => ({ keys: spec, values: spec })),
    );
  };
  const cache = (name: string, inputs: Tensors): KeysAndValues[] =>
    layers.map((layer) => ({
      keys: inputs[`${name}.${layer}.keys`],
      values: inputs[`${name}.${layer}.values`],
    }));

  return {
    encoder: {
      inputs: tokenRowInputs('encoder', 1, 'length', 'length'),
      run: (inputs) => {
        const { states, memory } = t5.encode(tokenRows('encoder', inputs));
        return {
          ...flatten('memory', memory),
          ...(weighsTerms && { termWeights: termWeights(states, weights) }),
        };
      },
    },
    decoder: {
      inputs: {
        ...cacheInputs('memory'),
        ...cacheInputs('past'),
        ...tokenRowInputs('decoder', rows, 'steps', 'past+steps'),
        memoryMask: floatInput(rows, 1, 'steps', 'memory'),
      },
      run: (inputs) => {
        const result = t5.decode(
          tokenRows('decoder', inputs),
          cache('memory', inputs),
          inputs.memoryMask,
          cache('past', inputs),
        );
        return { hidden: result.hidden, ...flatten('past', result.added) };
      },
    },
    head: {
      inputs: {
        hidden: floatInput('steps', config.width),
        ...headInputs(head, config.width, ['steps']),
        ...(weighsTerms && { ...TERM_INPUTS, termWeights: floatInput('length', 2) }),
      },
      run: (inputs) => {
        const { logits: own, mask } = choiceLogits(inputs.hidden, weights, OUTPUT_MATRIX, inputs);
        const logits = weighsTerms ? withTermBonus(own, inputs) : own;
        return { logProbs: sub(logits, withLastAxis(logSumExp(logits, mask))) };
      },
    },
  };
}

/** Its head gives the `k` highest logits and their tokens, where `k` is the length of the input `ranks`. */
export function generationPrograms(config: T5Config, weights: Weights): Record<T5Part, Program> {
  return {
    ...inferencePrograms(config, weights, { softmax: 'vocabulary', edgeVectors: false }, 'rows'),
    head: {
      inputs: { hidden: floatInput('steps', config.width), ranks: floatInput('k') },
      run: ({ hidden, ranks }) => {
        const { values, places } = highest(weights.project(hidden, OUTPUT_MATRIX), ranks.size);
        return { logits: values, tokens: places };
      },
    },
  };
}

export async function traceInference(
  config: T5Config,
  weights: Weights,
  head: HeadSettings,
): Promise<Record<T5Part, Graph>> {
  const graphs = mapValues(inferencePrograms(config, weights, head), trace);
  return { encoder: await graphs.encoder, decoder: await graphs.decoder, head: await graphs.head };
}
