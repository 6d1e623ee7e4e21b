// A term table on disk: its words in checksummed rows, so that a query reads only the lists that it needs.
import { LRUCache } from 'lru-cache';
import type { FileRef, Files, RowReader } from '../../storage/index.js';
import { bytesOf } from '../runtime/tensors.js';
import type { ReadWords } from './term-table.js';

const ROW_WORDS = 512;
const CACHED_ROWS = 8192;

function* rowsOf(words: Uint32Array): Generator<Uint8Array> {
  const row = new Uint32Array(ROW_WORDS);
  for (let start = 0; start < words.length; start += ROW_WORDS) {
    row.fill(0).set(words.subarray(start, start + ROW_WORDS));
    yield bytesOf(row);
  }
}

export function writeTermTable(files: Files, words: Uint32Array): Promise<FileRef> {
  return files.writeRows('terms.rows', ROW_WORDS * words.BYTES_PER_ELEMENT, rowsOf(words));
}

export function wordsIn(readRow: RowReader['read']): ReadWords {
  const rows = new LRUCache<number, Uint32Array>({
    max: CACHED_ROWS,
    memoMethod: (row) => new Uint32Array(readRow(row).buffer, 0, ROW_WORDS),
  });
  return (start, end) => {
    const words = new Uint32Array(end - start);
    for (let at = start; at < end;) {
      const row = rows.memo(Math.floor(at / ROW_WORDS));
      const part = row.subarray(at % ROW_WORDS, (at % ROW_WORDS) + end - at);
      words.set(part, at - start);
      at += part.length;
    }
    return words;
  };
}
