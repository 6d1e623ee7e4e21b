import type { RowBlock } from '../contracts/stages.js';

export function joinRows(rows: readonly (Uint8Array | undefined)[]): RowBlock {
  let end = 0;
  const ends = Uint32Array.from(rows, (row) => (end += row?.length ?? 0));
  const bytes = new Uint8Array(end);
  rows.forEach((row, at) => row && bytes.set(row, ends[at] - row.length));
  return { bytes, ends };
}
