import type { Plugin } from '../../core/contracts/plugin.js';
import { builtIn } from '../built-in.js';
import { MAX_TARGETS, otherIdentifiers } from './other-identifiers.js';
import { weightedLikelihood } from './weighted-likelihood.js';

export function multiTarget(): Plugin<{ primaryWeight: number; maxTargets: number }> {
  return builtIn({
    name: 'multi-target',
    kind: 'loss',
    outputVersion: 1,
    description: "The weighted negative log-likelihood of all of a document's identifiers.",
    options: {
      primaryWeight: {
        description: 'The weight of the primary identifier. The others share the rest.',
        default: 0.6,
        min: 0,
        max: 1,
      },
      maxTargets: MAX_TARGETS,
    },
    apply(hooks, { primaryWeight, maxTargets }) {
      hooks.loss.tap('multi-target', () => ({
        prepare(example) {
          const others = otherIdentifiers(example, maxTargets - 1);
          return [
            { identifier: example.primary, weight: others.length === 0 ? 1 : primaryWeight },
            ...others.map((identifier) => ({ identifier, weight: (1 - primaryWeight) / others.length })),
          ];
        },
        compute: weightedLikelihood,
      }));
    },
  });
}
