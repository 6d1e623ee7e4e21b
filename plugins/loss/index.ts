import type { AnyPlugin } from '../../core/contracts/plugin.js';
import { marginal } from './marginal.js';
import { multiTarget } from './multi-target.js';
import { singleTarget } from './single-target.js';

export function lossPlugins(): AnyPlugin[] {
  return [singleTarget(), multiTarget(), marginal()];
}
