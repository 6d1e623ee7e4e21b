import { createHash } from 'node:crypto';
import { closeSync, createReadStream, openSync, readSync, statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Plugin, PluginContext } from '../../core/contracts/plugin.js';
import { bestPassageFor } from '../alignment/best-passage.js';
import { builtIn } from '../built-in.js';

interface FileOptions {
  path: string | null;
}

interface Row {
  passage: number | undefined;
  query: string;
  line: number;
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() === true;
}

function digestOf(path: string): string {
  const hash = createHash('sha256');
  const block = Buffer.alloc(1 << 20);
  const file = openSync(path, 'r');
  try {
    for (let length; (length = readSync(file, block)) > 0;) hash.update(block.subarray(0, length));
  } finally {
    closeSync(file);
  }
  return hash.digest('hex');
}

function jsonFields(line: string): unknown[] {
  try {
    const { document, passage, query } = JSON.parse(line.trim());
    return [Number.isSafeInteger(document) ? String(document) : document, passage, query];
  } catch {
    return [];
  }
}

function tsvFields(line: string): unknown[] {
  const fields = line.split('\t').map((field) => field.trim());
  if (fields.length === 2) return [fields[0], undefined, fields[1]];
  return fields.length === 3 ? [fields[0], fields[1] ? Number(fields[1]) : undefined, fields[2]] : [];
}

async function readRows(path: string | null, context: PluginContext): Promise<Map<string, Row[]>> {
  if (path === null) throw context.inputError('The file generator needs a file. Set its option "path".');
  if (!isFile(path))
    throw context.inputError(`There is no query file at ${path}. Correct the option "path".`);
  const isJsonl = /\.(jsonl?|ndjson)$/i.test(path);
  const layout = isJsonl
    ? '{"document", "passage"?, "query"}'
    : 'document, passage (optional) and query between tabs';
  const rows = new Map<string, Row[]>();
  const input = createReadStream(path);
  let line = 0;
  try {
    for await (const text of createInterface({ input, crlfDelay: Infinity })) {
      line++;
      if (!text.trim()) continue;
      const [document, passage, query] = isJsonl ? jsonFields(text) : tsvFields(text);
      if (line === 1 && !isJsonl && query === 'query') continue;
      const isPassage = (passage ?? null) === null || (Number.isInteger(passage) && Number(passage) >= 0);
      if (typeof document !== 'string' || typeof query !== 'string' || !query.trim() || !isPassage) {
        throw context.inputError(`${path}, line ${line}: malformed query. Write ${layout}.`);
      }
      const ofDocument = rows.get(document) ?? [];
      ofDocument.push({ passage: (passage ?? undefined) as number | undefined, query, line });
      rows.set(document, ofDocument);
    }
  } finally {
    input.destroy();
  }
  return rows;
}

export function fileQueries(): Plugin<FileOptions> {
  return builtIn<FileOptions>({
    name: 'file',
    kind: 'generator',
    outputVersion: 1,
    description: 'Reads ready-made queries. One that names no passage goes to the best by BM25.',
    options: {
      path: {
        description: 'JSONL or TSV of document id, passage number from 0 (optional) and query.',
        default: null,
        affectsOutput: false,
      },
    },
    inputsDigest: ({ path }) => (path !== null && isFile(path) ? digestOf(path) : 'no file'),
    apply(hooks, { path }, context) {
      const ownersByPassages = new WeakMap<object, number[]>();
      let reading: Promise<Map<string, Row[]>> | undefined;
      hooks.queryGenerate.tapPromise('file', async ({ document, passage }) => {
        reading ??= readRows(path, context).catch((error: unknown) => {
          reading = undefined;
          throw error;
        });
        const rows = (await reading).get(document.id) ?? [];
        const { length } = document.passages;
        const stray = rows.find((row) => (row.passage ?? 0) >= length);
        if (stray) {
          throw context.inputError(
            `${path}, line ${stray.line}: document ${JSON.stringify(document.id)} has only passages 0 to ${length - 1}. Correct the number or leave it out.`,
          );
        }
        const owners =
          ownersByPassages.get(document.passages) ??
          rows.map((row) => row.passage ?? bestPassageFor(row.query, document.passages));
        ownersByPassages.set(document.passages, owners);
        return rows.filter((_, i) => owners[i] === passage).map(({ query }) => query);
      });
    },
  });
}
