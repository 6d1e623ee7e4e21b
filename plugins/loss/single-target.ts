import type { Plugin } from '../../core/contracts/plugin.js';
import { weightedLikelihood } from './weighted-likelihood.js';

export function singleTarget(): Plugin {
  return {
    name: 'single-target',
    kind: 'loss',
    version: '1.0.0',
    apiVersion: 1,
    outputVersion: 1,
    description: "The negative log-likelihood of the primary passage's identifier.",
    apply(hooks) {
      hooks.loss.tap('single-target', () => ({
        prepare: ({ primary }) => [{ identifier: primary, weight: 1 }],
        compute: weightedLikelihood,
      }));
    },
  };
}
