import type { Plugin } from '../../core/contracts/plugin.js';
import { builtIn } from '../built-in.js';
import { hashNumber, seedOption } from '../seeded.js';

interface RnidOptions {
  digits: number;
  seed: number;
}

export function rnid(): Plugin<RnidOptions> {
  return builtIn<RnidOptions>({
    name: 'rnid',
    kind: 'identifier',
    outputVersion: 1,
    description: 'A random number for each passage.',
    options: {
      digits: { description: 'The length of the number.', default: 8, integer: true, min: 1, max: 12 },
      seed: seedOption,
    },
    apply(hooks, { digits, seed }) {
      hooks.identifier.tap('rnid', ({ document }) =>
        document.passages.map(({ title, text }) => {
          // Drawn from the content, so a passage keeps its number when another is inserted before it.
          const number = hashNumber(seed, document.id, title, text) % 10 ** digits;
          return [[{ text: String(number).padStart(digits, '0'), maxTokens: digits + 1 }]];
        }),
      );
    },
  });
}
