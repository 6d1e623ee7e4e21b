import { coalesced } from '../concurrency.js';
import type { Graph, Runnable } from './program.js';
import { zeros, type FloatTensor } from './tensors.js';

/** Two products of a byte and such a digit fit in 16 bits, so no processor's integer kernel overflows. */
const LARGEST_DIGIT = 63;
const BASE = 2 * LARGEST_DIGIT;
/** From here on, a scan gains from being split among cores. */
const LARGE_BYTES = 32 * 2 ** 20;

/** Multiplies rows of bytes by columns of small whole numbers. */
export async function dotProductsGraph(): Promise<Graph> {
  const { GraphBuilder, ONNX_TYPE } = await import('./tracing/graph-builder.js');
  const graph = new GraphBuilder('dot-products');
  graph.input('bytes', { dtype: 'uint8', shape: ['rows', 'width'] });
  graph.input('digits', { dtype: 'float32', shape: ['width', 'columns'] });
  const sums = graph.node('MatMulInteger', ['bytes', graph.node('Cast', ['digits'], { to: ONNX_TYPE.int8 })]);
  return graph.finish({ sums: graph.node('Cast', [sums], { to: ONNX_TYPE.float32 }) });
}

/** Each vector as a unit times a column of whole digits and a column of fractional ones. */
function toDigits(vectors: Float32Array[]): { digits: FloatTensor; units: number[] } {
  const digits = zeros([vectors[0].length, 2 * vectors.length]);
  const units = vectors.map((vector, v) => {
    const unit = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0) / LARGEST_DIGIT || 1;
    vector.forEach((value, i) => {
      const [at, whole] = [2 * (i * vectors.length + v), Math.round(value / unit)];
      digits.data[at] = whole;
      digits.data[at + 1] = Math.round((value / unit - whole) * BASE);
    });
    return unit;
  });
  return { digits, units };
}

async function scan(
  run: Runnable,
  blocks: readonly Uint8Array[],
  vectors: Float32Array[],
): Promise<Float32Array[]> {
  const { digits, units } = toDigits(vectors);
  const [width, columns] = digits.shape;
  const total = blocks.reduce((sum, block) => sum + block.length / width, 0);
  const products = vectors.map(() => new Float32Array(total));
  let first = 0;
  for (const data of blocks) {
    const rows = data.length / width;
    if (rows === 0) continue;
    const sums = (await run({ bytes: { data, shape: [rows, width] }, digits })).sums.data;
    for (let v = 0; v < vectors.length; v++) {
      const [own, unit] = [products[v], units[v]];
      for (let row = first, at = 2 * v; row < first + rows; row++, at += columns)
        own[row] = (sums[at] + sums[at + 1] * (1 / BASE)) * unit;
    }
    first += rows;
  }
  return products;
}

/** Scans byte rows with `dotProductsGraph`. Vectors that arrive together for the same rows share one scan. */
export class DotProducts {
  private readonly scans = new WeakMap<object, (vectors: Float32Array[]) => Promise<Float32Array[]>>();

  constructor(private readonly run: Record<'small' | 'large', Runnable>) {}

  async of(blocks: readonly Uint8Array[], vector: Float32Array): Promise<Float32Array> {
    if (!this.scans.has(blocks)) {
      const size = blocks.reduce((sum, { length }) => sum + length, 0) < LARGE_BYTES ? 'small' : 'large';
      this.scans.set(
        blocks,
        coalesced((vectors) => scan(this.run[size], blocks, vectors)),
      );
    }
    return (await this.scans.get(blocks)!([vector]))[0];
  }
}
