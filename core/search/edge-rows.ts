// Edge vectors as stored for search: a float32 scale, then int8 values.
import { quantizeRows } from '../runtime/quantize.js';
import { bytesOf } from '../runtime/tensors.js';

const SCALE_BYTES = 4;

export function edgeRowBytes(width: number): number {
  return SCALE_BYTES + width;
}

export function encodeEdgeRow(vector: Float32Array): Uint8Array {
  const { values, scales } = quantizeRows({ data: vector, shape: [1, vector.length] });
  return Buffer.concat([bytesOf(scales), bytesOf(values)]);
}

export function decodeEdgeRow({ buffer, byteOffset, length }: Uint8Array): Float32Array {
  const scale = new DataView(buffer, byteOffset).getFloat32(0, true);
  const vector = new Float32Array(new Int8Array(buffer, byteOffset + SCALE_BYTES, length - SCALE_BYTES));
  for (let i = 0; i < vector.length; i++) vector[i] *= scale;
  return vector;
}
