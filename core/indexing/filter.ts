import picomatch from 'picomatch';
import type { Json, Metadata } from '../contracts/documents.js';
import type { SearchOptions } from '../contracts/engine.js';
import { PdmrError } from '../errors.js';

export type Filter = NonNullable<SearchOptions['filter']>;

const GLOB_KEYS = ['id', 'path'];
/** Matching takes time to the power of their number. */
const MOST_STARS = 4;
const MOST_BRACES = 8;

function globTest(glob: string): (value: string) => boolean {
  if (!/[*?[{]/.test(glob)) return (value) => value === glob;
  if (glob.split(/\*+/).length - 1 > MOST_STARS || glob.split('{').length - 1 > MOST_BRACES) {
    const limits = `at most ${MOST_STARS} wildcards and ${MOST_BRACES} braces`;
    throw new PdmrError('LIMIT_EXCEEDED', `A filter's glob may have ${limits}. Use a simpler one.`);
  }
  // picomatch would pass these on to its regular expression.
  const matches = picomatch(
    glob.replace(/\\.|[()+|]/g, (mark) => mark.padStart(2, '\\')),
    { dot: true, nonegate: true },
  );
  return (value) => value === glob || matches(value);
}

/** A key that the metadata lacks is tried as a path with dots. */
function valueAt(metadata: Metadata, key: string): Json | undefined {
  const child = (value: Json | undefined, name: string): Json | undefined =>
    value && typeof value === 'object' && Object.hasOwn(value, name) ? (value as Metadata)[name] : undefined;
  return Object.hasOwn(metadata, key) ? metadata[key] : key.split('.').reduce(child, metadata);
}

/** `metadata` is called only if the filter needs it. Numbers and booleans match their text. */
export function compileFilter(filter: Filter): (id: string, metadata: () => Metadata) => boolean {
  const conditions = Object.entries(filter).map(([key, given]) => {
    const wanted = new Set([given].flat().map(String));
    const tests = GLOB_KEYS.includes(key)
      ? Array.from(wanted, globTest)
      : [(text: string) => wanted.has(text)];
    const accepts = (value: Json | undefined): boolean =>
      Array.isArray(value)
        ? value.some(accepts)
        : value !== undefined && typeof value !== 'object' && tests.some((test) => test(String(value)));
    return { key, accepts };
  });
  return (id, metadata) =>
    conditions.every(({ key, accepts }) => accepts(key === 'id' ? id : valueAt(metadata(), key)));
}
