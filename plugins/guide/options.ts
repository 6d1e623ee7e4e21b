import type { OptionSpec } from '../../core/contracts/plugin.js';

export function weightOption(weight: number): OptionSpec<number> {
  return {
    description: 'Its weight in the ranking until labelled queries say otherwise.',
    default: weight,
    min: 0,
    affectsOutput: false,
  };
}
