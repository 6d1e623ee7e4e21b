import fc from 'fast-check';
import { trieFrom } from './models.js';

const END = 1;

/** Up to `documents` documents whose identifiers come from few tokens, so that they share many prefixes. */
export function randomTries(documents = 8) {
  const tokens = fc.array(fc.integer({ min: 10, max: 13 }), { minLength: 1, maxLength: 5 });
  const identifier = fc.tuple(fc.nat(documents - 1), tokens);
  return fc
    .uniqueArray(identifier, {
      selector: ([, path]) => `${path}`,
      minLength: 1,
      maxLength: 3 * documents,
      size: 'max',
    })
    .map((pairs) => pairs.map(([document, path]) => [document, [...path, END]]))
    .map((identifiers) => ({ identifiers, ...trieFrom(identifiers) }));
}

export const randomQuery = fc.array(fc.integer({ min: 3, max: 200 }), { minLength: 1, maxLength: 12 });
