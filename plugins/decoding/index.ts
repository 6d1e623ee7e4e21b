import type { AnyPlugin } from '../../core/contracts/plugin.js';
import { beam } from './beam.js';
import { bestFirst } from './best-first.js';

export function decodingPlugins(): AnyPlugin[] {
  return [bestFirst(), beam()];
}
