import { isPlainObject } from '../normalise-document.js';
import { badInput, quoted } from '../problems.js';

export type Fields = Record<string, unknown>;

export interface FileRecord {
  fields: Fields;
  line: number;
  /** `file:line`, for messages. */
  origin: string;
}

/** What a reader looks for in a record file. */
export interface RecordShape {
  /** A table's header holds one of these names. */
  required: readonly string[];
  /** Other names that mark a row as the header. */
  optional: readonly string[];
  /** The names of a table's columns, given its first row, where it may have no header. */
  headerless?(cells: string[], delimiter: string): string[] | undefined;
  /** What to say of a table that has none of the required names. */
  mismatch: string;
}

/** `Doc ID`, `doc_id` and `docId` are one name. `_id` stays apart from `id`, since records can have both. */
export function canonical(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/(?!^)[\s_-]/g, '');
}

/** Returns a function that gives the record's own key for the first of some names that it has. */
export function keyFinder(fields: Fields): (names: readonly string[]) => string | undefined {
  const keys = new Map<string, string>();
  for (const key of Object.keys(fields).reverse()) keys.set(canonical(key), key);
  return (names) => {
    for (const name of names) {
      const key = Object.hasOwn(fields, name) ? name : keys.get(canonical(name));
      if (key !== undefined) return key;
    }
    return undefined;
  };
}

export function valueAsText(value: unknown, what: string, origin: string): string {
  if (value === null || value === undefined) return '';
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return String(value);
  throw badInput(origin, `the ${what} is ${quoted(value)}. Make it a string.`);
}

export function valueAsId(value: unknown, origin: string): string {
  // MongoDB exports wrap their ids.
  const id = isPlainObject(value) && '$oid' in value ? value.$oid : value;
  return valueAsText(id, 'id', origin).trim();
}
