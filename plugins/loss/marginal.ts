import type { Plugin } from '../../core/contracts/plugin.js';
import { builtIn } from '../built-in.js';
import { MAX_TARGETS, otherIdentifiers } from './other-identifiers.js';

export function marginal(): Plugin<{ maxTargets: number }> {
  return builtIn({
    name: 'marginal',
    kind: 'loss',
    outputVersion: 1,
    description: "The negative log of the summed probability of a document's identifiers.",
    options: { maxTargets: MAX_TARGETS },
    apply(hooks, { maxTargets }) {
      hooks.loss.tap('marginal', () => ({
        prepare: (example) =>
          [example.primary, ...otherIdentifiers(example, maxTargets - 1)].map((identifier) => ({
            identifier,
            weight: 1,
          })),
        compute: ({ logProbs, mask }, ops) => ops.neg(ops.logSumExp(logProbs, mask)),
      }));
    },
  });
}
