import type { TrainOptions, TrainResult } from '../index.js';
import type { TrainingFlags } from './options/flags.js';
import { parseDuration } from './options/parse.js';
import { count, duration, shellWord } from './output/format.js';

export function planFrom({ budget, steps, seed }: TrainingFlags): TrainOptions {
  return { budgetSeconds: budget === undefined ? undefined : parseDuration(budget), steps, seed };
}

/** The `train` command for the same index and plugins, as the user would type it. */
export function trainCommand({ index, config }: { index?: string; config?: string }): string {
  const flag = (name: string, value?: string): string => (value ? ` --${name} ${shellWord(value)}` : '');
  return `pdmr-engine train${flag('index', index)}${flag('config', config)}`;
}

export function trainingSummary({ steps, examples, seconds, loss }: TrainResult): string {
  if (steps === 0) return 'No training steps were taken.';
  const ending = loss === null ? '' : `; loss ${loss.toFixed(3)}`;
  return `Trained for ${count(steps, 'step')} (${count(examples, 'example')}) in ${duration(seconds)}${ending}.`;
}
