import type { GuideIndex } from '../../../core/contracts/stages.js';
import { FIELDS, TITLE } from './entries.js';

/** A term's postings, end to end: that of `documents[i]` lies in `values` from `starts[i]` up to `starts[i + 1]`. */
export interface Occurrences {
  documents: Uint32Array;
  starts: Uint32Array;
  values: Uint32Array;
}

class Builder {
  private readonly documents: number[] = [];
  private readonly starts = [0];
  private values = new Uint32Array(256);
  private end = 0;

  add(document: number, posting: ArrayLike<number>): void {
    if (this.end + posting.length > this.values.length) {
      const larger = new Uint32Array(2 * (this.end + posting.length));
      larger.set(this.values);
      this.values = larger;
    }
    for (let i = 0; i < posting.length; i++) this.values[this.end++] = posting[i];
    this.documents.push(document);
    this.starts.push(this.end);
  }

  finish(): Occurrences {
    const { documents, starts, values, end } = this;
    return {
      documents: new Uint32Array(documents),
      starts: new Uint32Array(starts),
      values: values.slice(0, end),
    };
  }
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
export function occurrencesOf(terms: string[], index: GuideIndex): Occurrences {
  const found = new Builder();
  if (terms.length === 1) {
    index.forEachPosting(terms[0], (document, values) => found.add(document, values));
    return found.finish();
  }
  const postings = new Map<number, ArrayLike<number>>();
  for (const term of new Set(terms)) {
    index.forEachPosting(term, (document, values) => {
      const earlier = postings.get(document);
      postings.set(document, earlier ? merged(earlier, values) : values);
    });
  }
  for (const [document, values] of postings) found.add(document, values);
  return found.finish();
}

/** Where `second` comes right after `first`, in a title or a passage. Every document number is below `size`. */
export function phraseOf(first: Occurrences, second: Occurrences, size: number): Occurrences {
  const found = new Builder();
  const [a, b] = [first.values, second.values];
  // By document number, its place in `second` plus one, or 0.
  const places = new Uint32Array(size);
  for (let at = 0; at < second.documents.length; at++) places[second.documents[at]] = at + 1;
  for (let at = 0; at < first.documents.length; at++) {
    const place = places[first.documents[at]];
    if (place === 0) continue;
    let values: number[] | undefined;
    let i = first.starts[at] + FIELDS;
    let j = second.starts[place - 1] + FIELDS;
    while (i < first.starts[at + 1] && j < second.starts[place]) {
      const order = a[i] - b[j] || a[i + 1] + 1 - b[j + 1];
      if (order === 0) (values ??= [0, 0, 0, 0]).push(a[i], a[i + 1]);
      if (order === 0 && a[i] === 0) values![TITLE]++;
      if (order <= 0) i += 2;
      if (order >= 0) j += 2;
    }
    if (values) found.add(first.documents[at], values);
  }
  return found.finish();
}
