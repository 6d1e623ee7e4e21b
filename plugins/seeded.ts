import { createHash } from 'node:crypto';
import type { OptionSpec } from '../core/contracts/plugin.js';

export const seedOption: OptionSpec<number> = {
  description: 'Picks another random outcome.',
  default: 0,
  integer: true,
  min: 0,
};

/** A random-looking integer below 2^48 that depends on the parts alone, not on the order of work. */
export function hashNumber(...parts: (string | number)[]): number {
  return createHash('sha256').update(JSON.stringify(parts)).digest().readUIntBE(0, 6);
}
