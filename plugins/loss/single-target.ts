import type { Plugin } from '../../core/contracts/plugin.js';
import { builtIn } from '../built-in.js';
import { weightedLikelihood } from './weighted-likelihood.js';

export function singleTarget(): Plugin<Record<string, never>> {
  return builtIn({
    name: 'single-target',
    kind: 'loss',
    outputVersion: 1,
    description: "The negative log-likelihood of the primary passage's identifier.",
    apply(hooks) {
      hooks.loss.tap('single-target', () => ({
        prepare: ({ primary }) => [{ identifier: primary, weight: 1 }],
        compute: weightedLikelihood,
      }));
    },
  });
}
