// A row holds one record for each passage: a little-endian float32 scale, then one byte for each dimension.
// The bytes are int8 values plus 128, so a scan can read the stored Uint8Array as it is.
export const SCALE_BYTES = 4;
export const ZERO = 128;

export function packVectors(vectors: readonly Float32Array[], dimensions: number): Uint8Array {
  const stride = SCALE_BYTES + dimensions;
  const row = new Uint8Array(vectors.length * stride);
  const view = new DataView(row.buffer);
  vectors.forEach((vector, v) => {
    const scale = vector.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0) / 127 || 1;
    view.setFloat32(v * stride, scale, true);
    for (let i = 0; i < dimensions; i++)
      row[v * stride + SCALE_BYTES + i] = ZERO + Math.round(vector[i] / scale);
  });
  return row;
}

/** Dot products of one query vector with packed rows. */
export class RowScanner {
  private readonly stride: number;
  private readonly bias: number;
  private readonly scale = new DataView(new ArrayBuffer(SCALE_BYTES));

  constructor(private readonly query: Float32Array) {
    this.stride = SCALE_BYTES + query.length;
    this.bias = ZERO * query.reduce((sum, value) => sum + value, 0);
  }

  all(row: Uint8Array): Float32Array {
    return Float32Array.from({ length: row.length / this.stride }, (_, v) => this.dot(row, v * this.stride));
  }

  private dot(row: Uint8Array, at: number): number {
    const { query, scale } = this;
    const start = at + SCALE_BYTES;
    // Four sums, so that the additions need not wait for each other.
    let a = 0;
    let b = 0;
    let c = 0;
    let d = 0;
    let i = 0;
    for (const last = query.length - 3; i < last; i += 4) {
      a += query[i] * row[start + i];
      b += query[i + 1] * row[start + i + 1];
      c += query[i + 2] * row[start + i + 2];
      d += query[i + 3] * row[start + i + 3];
    }
    for (; i < query.length; i++) a += query[i] * row[start + i];
    for (let byte = 0; byte < SCALE_BYTES; byte++) scale.setUint8(byte, row[at + byte]);
    return (a + b + c + d - this.bias) * scale.getFloat32(0, true);
  }
}
