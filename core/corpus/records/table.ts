import { Readable, pipeline } from 'node:stream';
import { CsvError, parse, type Info } from 'csv-parse';
import { parse as parseAll } from 'csv-parse/sync';
import { UnknownLayout, badInput, codeOf, quoted } from '../problems.js';
import { MAX_RECORD_CHARACTERS, extensionOf, readHead, readLines, readText, type Head } from '../text.js';
import { canonical, type FileRecord, type RecordShape } from './fields.js';

const HEAD_CHARACTERS = 200_000;
const HEADER_SEARCH_LINES = 30;
const DELIMITERS = ['\t', ',', ';', '|'];

interface Layout {
  delimiter: string;
  columns: string[];
  /** 0 where there is no header. */
  headerLine: number;
}

interface Row {
  cells: string[];
  line: number;
}

function splitRow(text: string, delimiter: string): string[] {
  try {
    return parseAll(text, { delimiter, relax_quotes: true, ltrim: delimiter !== '\t' })[0] ?? [];
  } catch {
    return text.split(delimiter);
  }
}

/** The header decides the delimiter: counting characters, as csv-parse can, fails on prose. */
function findLayout(path: string, head: Head, shape: RecordShape): Layout | undefined {
  const required = new Set(shape.required.map(canonical));
  const known = new Set([...required, ...shape.optional.map(canonical)]);
  const lines = head.text.split('\n', HEADER_SEARCH_LINES);
  let singleColumn: Layout | undefined;
  const afterData = new Set<string>();
  for (const [index, text] of lines.entries()) {
    // Between tabs lies prose, where "mind, body, soul" would pass for a header.
    const candidates = text.trim().includes('\t') ? ['\t'] : DELIMITERS.filter((mark) => text.includes(mark));
    for (const delimiter of candidates) {
      const columns = splitRow(text, delimiter).map((cell) => cell.trim());
      const names = columns.filter(Boolean).map(canonical);
      if (names.length < 2) continue;
      // One known name could be data, such as the query "text", so it counts only in the first full row.
      const isFirstRow = !afterData.has(delimiter) && !/^\d+$/.test(columns[0]);
      const isHeader = isFirstRow || names.filter((name) => known.has(name)).length > 1;
      if (isHeader && names.some((name) => required.has(name)))
        return { delimiter, columns, headerLine: index + 1 };
      afterData.add(delimiter);
    }
    const name = splitRow(text, ',').join('').trim();
    if (afterData.size === 0 && required.has(canonical(name))) {
      singleColumn ??= {
        delimiter: extensionOf(path) === 'csv' ? ',' : '\t',
        columns: [name],
        headerLine: index + 1,
      };
    }
  }
  return singleColumn ?? findHeaderlessLayout(path, head, shape);
}

function findHeaderlessLayout(path: string, head: Head, shape: RecordShape): Layout | undefined {
  const firstRow = head.text.trimStart().split('\n', 1)[0];
  const candidates = extensionOf(path) === 'csv' ? DELIMITERS : ['\t'];
  const delimiter =
    candidates.find((candidate) => firstRow.includes(candidate)) ??
    /^\w*\d([,;|])\S/.exec(firstRow)?.[1] ??
    '\t';
  const cells = delimiter === '\t' ? firstRow.split('\t') : splitRow(firstRow, delimiter);
  while (cells.length > 2 && cells.at(-1) === '' && !shape.headerless?.(cells, delimiter)) cells.pop();
  const otherNames = new Set(shape.optional.map(canonical));
  // A header that lacks a column must not pass for data.
  if (cells.some((cell) => otherNames.has(canonical(cell)))) return undefined;
  const columns = shape.headerless?.(cells, delimiter);
  return columns && { delimiter, columns, headerLine: 0 };
}

/** Spreadsheets and DPR quote their tab-separated cells; most other programs leave quotes as they are. */
function usesQuoting({ delimiter, headerLine }: Layout, head: Head): boolean {
  if (delimiter !== '\t') return true;
  if (headerLine === 0 && !/^\s*"[^\t\n]*"\t"/.test(head.text)) return false;
  try {
    parseAll(head.text, { delimiter, relax_column_count: true });
    return true;
  } catch (error) {
    return codeOf(error) === 'CSV_QUOTE_NOT_CLOSED' && !head.isWholeFile;
  }
}

async function* readRawRows(path: string, { headerLine }: Layout): AsyncGenerator<Row> {
  for await (const { text, line } of readLines(path))
    if (line > headerLine) yield { cells: text.split('\t'), line };
}

async function* readQuotedRows(path: string, { delimiter, headerLine }: Layout): AsyncGenerator<Row> {
  const unclosed = (line: number): Error =>
    badInput(`${path}:${line}`, 'a quote opens a cell and does not close it. Close it, or double it.');
  let nextLine = headerLine + 1;
  const parser = parse({
    delimiter,
    record_delimiter: '\n',
    from_line: nextLine,
    ltrim: delimiter !== '\t',
    relax_quotes: true,
    relax_column_count: true,
    max_record_size: MAX_RECORD_CHARACTERS,
    raw: true,
    on_record: (parsed: unknown, { raw = '' }: Info & { raw?: string }) => {
      const cells = (parsed as { record: string[] }).record;
      const line = nextLine++;
      for (const cell of cells.filter((text) => text.includes('\n'))) {
        // With relaxed quotes, a stray one would silently swallow the rows up to the next.
        if (!raw.includes(`"${cell.replaceAll('"', '""')}"`)) throw unclosed(line);
        nextLine += cell.split('\n').length - 1;
      }
      return { cells, line } as never;
    },
  });
  try {
    yield* pipeline(Readable.from(readText(path)), parser, () => {});
  } catch (error) {
    throw error instanceof CsvError ? unclosed(nextLine) : error;
  }
}

export async function* readTable(path: string, shape: RecordShape): AsyncGenerator<FileRecord> {
  const head = await readHead(path, HEAD_CHARACTERS);
  if (head.isWholeFile && !head.text.trim()) return;
  const layout = findLayout(path, head, shape);
  if (!layout) throw new UnknownLayout(path, shape.mismatch);
  const { columns } = layout;
  const width = columns.findLastIndex(Boolean) + 1;
  const repeated = columns.find((name, index) => name && columns.indexOf(name) < index);
  if (repeated) throw new UnknownLayout(path, `two columns are named ${quoted(repeated)}; rename one`);
  // Headers come in any case, and filters should not depend on it.
  const keys = columns.map((name) => (name === name.toUpperCase() ? name.toLowerCase() : name));
  for await (const { cells, line } of (usesQuoting(layout, head) ? readQuotedRows : readRawRows)(
    path,
    layout,
  )) {
    const filled = cells.findLastIndex((cell) => cell.trim() !== '') + 1;
    const repeatsHeader =
      layout.headerLine > 0 && width > 1 && columns.every((name, i) => name === cells[i]?.trim());
    if (filled === 0 || repeatsHeader) continue;
    const origin = `${path}:${line}`;
    if (cells.length < width || filled > columns.length) {
      throw badInput(
        origin,
        `the row has ${cells.length} cells and the table has ${width} columns. Repair the row.`,
      );
    }
    const entries = keys.map((key, index) => [key, cells[index]?.trim()] as const).filter(([key]) => key);
    yield { fields: Object.fromEntries(entries), line, origin };
  }
}
