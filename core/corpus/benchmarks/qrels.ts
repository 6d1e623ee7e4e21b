import { badInput, quoted } from '../problems.js';
import { readLines, statOf } from '../text.js';

/** Grades by document id, by query id. */
export type Qrels = Map<string, Map<string, number>>;

const HEADER = /^"?(?:query|qid|topic)/i;

function cellsOf(text: string): string[] {
  // BEIR's ids may hold spaces, so spaces separate only where nothing else does.
  for (const delimiter of ['\t', /\s+/, ',', ';']) {
    const cells = text
      .trim()
      .split(delimiter)
      .map((cell) => cell.trim().replace(/^"(.*)"$/, (_, inner: string) => inner.replaceAll('""', '"')))
      .filter(Boolean);
    if (cells.length === 3 || cells.length === 4) return cells;
  }
  return [];
}

/** Reads TREC's `query iteration document grade` and BEIR's `query document grade`. */
export async function readQrels(path: string): Promise<Qrels> {
  await statOf(path);
  const qrels: Qrels = new Map();
  let preambleError: Error | undefined;
  for await (const { text, line } of readLines(path)) {
    if (text.startsWith('#')) continue;
    const cells = cellsOf(text);
    const [query, document, grade] = [cells[0], cells.at(-2), Number(cells.at(-1))];
    if (document !== undefined && Number.isFinite(grade)) {
      if (preambleError) throw preambleError;
      qrels.set(query, (qrels.get(query) ?? new Map<string, number>()).set(document, grade));
    } else if (qrels.size === 0 && cells.length > 0 && HEADER.test(cells[0]) && !/\d/.test(cells[0])) {
      preambleError = undefined;
    } else {
      // Only a header further down can show that this line was a title.
      preambleError ??= badInput(
        `${path}:${line}`,
        `found ${quoted(text)}. Give a query id, a document id and a numeric grade.`,
      );
      if (qrels.size > 0) break;
    }
  }
  if (preambleError) throw preambleError;
  return qrels;
}
