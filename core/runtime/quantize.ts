import type { FloatTensor } from './tensors.js';

export interface Quantized {
  values: Int8Array;
  scales: Float32Array;
}

/** Symmetric int8 with one scale for each row. */
export function quantizeRows({ data, shape: [rows, columns] }: FloatTensor): Quantized {
  const values = new Int8Array(rows * columns);
  const scales = new Float32Array(rows);
  for (let row = 0, start = 0; row < rows; row++, start += columns) {
    let largest = 0;
    for (let i = start; i < start + columns; i++) {
      const magnitude = Math.abs(data[i]);
      if (magnitude > largest) largest = magnitude;
    }
    scales[row] = largest / 127;
    const inverse = largest === 0 ? 0 : 127 / largest;
    // Shifted above zero, truncation rounds, and is several times faster than Math.round.
    for (let i = start; i < start + columns; i++) values[i] = ((data[i] * inverse + 128.5) | 0) - 128;
  }
  return { values, scales };
}

export function transposed<Data extends Float32Array | Int8Array>(
  data: Data,
  rows: number,
  columns: number,
): Data {
  const TILE = 32;
  const result = data.slice() as Data;
  for (let top = 0; top < rows; top += TILE) {
    const bottom = Math.min(top + TILE, rows);
    for (let column = 0; column < columns; column++) {
      for (let row = top; row < bottom; row++) result[column * rows + row] = data[row * columns + column];
    }
  }
  return result;
}
