import type { LossExample } from '../../core/contracts/loss.js';
import type { OptionSpec } from '../../core/contracts/plugin.js';

export const MAX_TARGETS: OptionSpec<number> = {
  description: 'The most identifiers of one document in an example. A longer document gets a random sample.',
  default: 64,
  min: 2,
  integer: true,
};

/** The identifiers beside the primary one, or a random `limit` of them. */
export function otherIdentifiers({ identifierCount, primary, random }: LossExample, limit: number): number[] {
  const others = [...Array(identifierCount).keys()].filter((identifier) => identifier !== primary);
  if (others.length <= limit) return others;
  for (let drawn = 0; drawn < limit; drawn++) {
    const from = drawn + Math.floor(random() * (others.length - drawn));
    [others[drawn], others[from]] = [others[from], others[drawn]];
  }
  return others.slice(0, limit);
}
