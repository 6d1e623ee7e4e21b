import { createRandom, pick } from '../random.js';
import { mean } from './metrics.js';

const RESAMPLES = 2000;
const TAIL = 0.025;

/** The 95% percentile interval of the mean. The same values and seed give the same interval. */
export function bootstrapInterval(values: readonly number[], seed = 0): [number, number] {
  if (values.length === 0) return [0, 0];
  const random = createRandom(seed);
  const means = Float64Array.from({ length: RESAMPLES }, () => {
    let sum = 0;
    for (let draw = 0; draw < values.length; draw++) sum += pick(values, random);
    return sum / values.length;
  }).sort();
  const cut = Math.floor(RESAMPLES * TAIL);
  return [means[cut], means[RESAMPLES - 1 - cut]];
}

/** The mean of `a - b` over the same queries in the same order, with its 95% interval. */
export function pairedDifference(
  a: readonly number[],
  b: readonly number[],
  seed = 0,
): { mean: number; interval: [number, number] } {
  if (a.length !== b.length) throw new RangeError(`Cannot pair ${a.length} scores with ${b.length}.`);
  const differences = a.map((value, index) => value - b[index]);
  return { mean: mean(differences), interval: bootstrapInterval(differences, seed) };
}
