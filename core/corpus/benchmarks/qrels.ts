import { badInput, quoted } from '../problems.js';
import { readLines, statOf } from '../text.js';

/** Grades by document id, by query id. */
export type Qrels = Map<string, Map<string, number>>;

const COLUMN_NAMES = [
  /^(?:query|q_?id|topic)\D*$/i,
  /^(?:corpus|doc|passage|pid)\D*$/i,
  /^(?:score|rel|grade|label)\D*$/i,
];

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
  let positions = [0, -2, -1];
  for await (const { text, line } of readLines(path)) {
    if (text.startsWith('#') || /^[\s,;]*$/.test(text)) continue;
    const cells = cellsOf(text);
    const named =
      qrels.size > 0 ? [-1] : COLUMN_NAMES.map((name) => cells.findIndex((cell) => name.test(cell)));
    const [query = '', document = '', grade] = positions.map((position) => cells.at(position));
    if (!named.includes(-1)) {
      positions = named;
      preambleError = undefined;
    } else if (Number.isFinite(Number(grade))) {
      if (preambleError) throw preambleError;
      qrels.set(query, (qrels.get(query) ?? new Map<string, number>()).set(document, Number(grade)));
    } else if (!COLUMN_NAMES.every((name, index) => name.test(cells.at(positions[index]) ?? ''))) {
      // Only a header further down can show that this line was a title.
      preambleError ??= badInput(
        `${path}:${line}`,
        `found ${quoted(text)}. Give a query id, a document id and a numeric grade.`,
      );
      if (qrels.size > 0) break;
    }
  }
  if (preambleError) throw preambleError;
  if (qrels.size === 0) throw badInput(path, 'it holds no judgements. Put one on each line.');
  return qrels;
}
