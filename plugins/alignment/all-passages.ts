import type { AnyPlugin } from '../../core/contracts/plugin.js';
import { builtIn } from '../built-in.js';

export function allPassages(): AnyPlugin {
  return builtIn({
    name: 'all-passages',
    kind: 'alignment',
    outputVersion: 1,
    description: "Every passage of a labelled query's document is primary in turn.",
    estimate: ({ passages }) => ({ pairs: passages }),
    apply(hooks) {
      hooks.alignment.tap('all-passages', ({ document }) => document.passages.map((_, passage) => passage));
    },
  });
}
