import type { GuideIndex } from '../../../core/contracts/stages.js';
import { FIELDS, TITLE } from './entries.js';

/** A term's postings. Two lists side by side, since filling a Map was the slowest part of a common term. */
export interface Occurrences {
  documents: number[];
  postings: ArrayLike<number>[];
}

/** By document number, its place in the lists plus one, or 0. */
function placesIn({ documents }: Occurrences, size: number): Int32Array {
  const places = new Int32Array(size);
  for (let at = 0; at < documents.length; at++) places[documents[at]] = at + 1;
  return places;
}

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
  const { documents, postings }: Occurrences = { documents: [], postings: [] };
  let places: Int32Array | undefined;
  for (const term of new Set(terms)) {
    if (documents.length > 0) places ??= placesIn({ documents, postings }, index.size);
    index.forEachPosting(term, (document, values) => {
      const place = places?.[document];
      if (place) return void (postings[place - 1] = merged(postings[place - 1], values));
      documents.push(document);
      postings.push(values);
      if (places) places[document] = documents.length;
    });
  }
  return { documents, postings };
}

/** Where `second` comes right after `first`, in a title or a passage. Every document number is below `size`. */
export function phraseOf(first: Occurrences, second: Occurrences, size: number): Occurrences {
  const found: Occurrences = { documents: [], postings: [] };
  const places = placesIn(second, size);
  first.documents.forEach((document, at) => {
    if (places[document] === 0) return;
    const [a, b] = [first.postings[at], second.postings[places[document] - 1]];
    const values = [0, 0, 0, 0];
    for (let i = FIELDS, j = FIELDS; i < a.length && j < b.length;) {
      const order = a[i] - b[j] || a[i + 1] + 1 - b[j + 1];
      if (order === 0) values.push(a[i], a[i + 1]);
      if (order === 0 && a[i] === 0) values[TITLE]++;
      if (order <= 0) i += 2;
      if (order >= 0) j += 2;
    }
    if (values.length === FIELDS) return;
    found.documents.push(document);
    found.postings.push(values);
  });
  return found;
}
