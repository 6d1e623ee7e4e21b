/// <reference lib="es2024.string" />
import type { Document, DocumentInput, Json, Metadata } from '../contracts/documents.js';
import { PdmrError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { badInput } from './problems.js';

const MAX_METADATA_DEPTH = 64;

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]';
}

export function checkLength(length: number, limit: number, what: string, origin: string): void {
  if (length <= limit) return;
  const [actual, allowed] = [length, limit].map((count) => count.toLocaleString('en-US'));
  throw new PdmrError(
    'LIMIT_EXCEEDED',
    `${origin}: the ${what} has ${actual} characters and the limit is ${allowed}. Shorten or split it.`,
  );
}

function copyJson(value: unknown, origin: string, depth: number): Json {
  if (depth > MAX_METADATA_DEPTH) {
    throw badInput(origin, `the metadata is circular or over ${MAX_METADATA_DEPTH} levels deep. Flatten it.`);
  }
  if (value === null || value === undefined) return null;
  if (typeof value === 'string') return value.toWellFormed();
  if (typeof value === 'boolean') return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value + 0 : null;
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof Date) return value.toJSON();
  if (Array.isArray(value)) return Array.from(value, (item) => copyJson(item, origin, depth + 1));
  if (!isPlainObject(value))
    throw badInput(origin, 'the metadata holds a value that is not JSON. Convert it.');
  return Object.fromEntries(
    Object.entries(value)
      // Any later copy by assignment would turn this key into a prototype.
      .filter(([key, item]) => key !== '__proto__' && item !== undefined)
      .map(([key, item]) => [key.toWellFormed(), copyJson(item, origin, depth + 1)]),
  );
}

/** Checks a document and returns a copy that survives storage unchanged. `origin` opens each message. */
export function normaliseDocument(input: DocumentInput, origin: string): Document {
  if (!isPlainObject(input)) throw badInput(origin, 'a document must be an object with an id and a text.');
  const { id, text } = input;
  const title = input.title ?? '';
  const metadata = input.metadata ?? {};
  if (typeof id !== 'string' || id.trim() === '')
    throw badInput(origin, 'the id must be a non-empty string.');
  checkLength(id.length, LIMITS.idCharacters, 'id', origin);
  // Repairing an id could merge two documents.
  if (!id.isWellFormed()) throw badInput(origin, 'the id holds half of a surrogate pair. Use valid Unicode.');
  if (typeof text !== 'string') throw badInput(origin, 'the text must be a string.');
  if (typeof title !== 'string') throw badInput(origin, 'the title must be a string.');
  if (!isPlainObject(metadata)) throw badInput(origin, 'the metadata must be an object.');
  checkLength(title.length + text.length, LIMITS.documentCharacters, 'document', origin);
  const copy = copyJson(metadata, origin, 0) as Metadata;
  checkLength(JSON.stringify(copy).length, LIMITS.documentCharacters, 'metadata', origin);
  return { id, title: title.toWellFormed(), text: text.toWellFormed(), metadata: copy };
}
