import type { GuideIndex } from '../../../core/contracts/stages.js';
import { FIELDS, TITLE } from './entries.js';

/** A term's postings, by document. */
export type Occurrences = Map<number, ArrayLike<number>>;

/** One word may be listed under both terms, so no place and no count is taken twice. */
function merged(a: ArrayLike<number>, b: ArrayLike<number>): number[] {
  const values = Array.from({ length: FIELDS }, (_, field) =>
    field === TITLE ? 0 : Math.max(a[field], b[field]),
  );
  for (let i = FIELDS, j = FIELDS; i < a.length || j < b.length;) {
    const order = j === b.length ? -1 : i === a.length ? 1 : a[i] - b[j] || a[i + 1] - b[j + 1];
    const [from, at] = order <= 0 ? [a, i] : [b, j];
    values.push(from[at], from[at + 1]);
    if (from[at] === 0) values[TITLE]++;
    if (order <= 0) i += 2;
    if (order >= 0) j += 2;
  }
  return values;
}

/** Several terms as one, so that a rare spelling or completion counts for no more than a common one. */
export function occurrencesOf(terms: Iterable<string>, index: GuideIndex): Occurrences {
  const found: Occurrences = new Map();
  for (const term of new Set(terms)) {
    const isFirst = found.size === 0;
    index.forEachPosting(term, (document, values) => {
      const earlier = isFirst ? undefined : found.get(document);
      found.set(document, earlier ? merged(earlier, values) : values);
    });
  }
  return found;
}

/** Where `second` comes right after `first`, in a title or a passage. */
export function phraseOf(first: Occurrences, second: Occurrences): Occurrences {
  const found: Occurrences = new Map();
  for (const document of (first.size < second.size ? first : second).keys()) {
    const [a, b] = [first.get(document), second.get(document)];
    if (!a || !b) continue;
    for (let i = FIELDS, j = FIELDS; i < a.length && j < b.length;) {
      const order = a[i] - b[j] || a[i + 1] + 1 - b[j + 1];
      if (order === 0) {
        const values = (found.get(document) as number[] | undefined) ?? [0, 0, 0, 0];
        values.push(a[i], a[i + 1]);
        if (a[i] === 0) values[TITLE]++;
        found.set(document, values);
      }
      if (order <= 0) i += 2;
      if (order >= 0) j += 2;
    }
  }
  return found;
}
