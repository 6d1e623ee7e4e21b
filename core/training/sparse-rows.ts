import type { StoredTensor } from '../model/safetensors.js';
import { integers, rowOf, stackRows, type FloatTensor } from '../runtime/tensors.js';

/** A row's values, then Adam's statistics for them. */
const PARTS = ['value', 'mean', 'variance'] as const;
const ROWS_PER_SLAB = 1024;
export type RowParts = Record<(typeof PARTS)[number], FloatTensor>;

/** A large table of which training holds, updates and saves only the rows that it has touched. */
export class SparseRows {
  private readonly rows = new Map<number, Float32Array>();
  private slab: Float32Array = new Float32Array(0);
  private scratch: Float32Array[] = [];

  constructor(
    private readonly width: number,
    saved: Record<string, StoredTensor>,
    /** What untouched rows hold, if not zeros. */
    private readonly initial: (id: number) => Float32Array | undefined,
  ) {
    saved.ids?.data.forEach((id, row) => this.rows.set(id, rowOf(saved.rows as FloatTensor, row)));
  }

  value(id: number): Float32Array {
    return this.rows.get(id)?.subarray(0, this.width) ?? this.initial(id) ?? new Float32Array(this.width);
  }

  /** With zeros for their gradient. The next call uses the same memory. */
  gather(ids: readonly number[]): RowParts & { gradient: FloatTensor } {
    const size = ids.length * this.width;
    if (!(this.scratch[0]?.length >= size))
      this.scratch = [...PARTS, 'gradient'].map(() => new Float32Array(Math.ceil(1.25 * size)));
    const [value, mean, variance, gradient] = this.scratch.map((room) => ({
      data: room.subarray(0, size).fill(0),
      shape: [ids.length, this.width],
    }));
    ids.forEach((id, row) => {
      const held = this.rows.get(id);
      value.data.set(this.value(id), row * this.width);
      if (held) mean.data.set(held.subarray(this.width, 2 * this.width), row * this.width);
      if (held) variance.data.set(held.subarray(2 * this.width), row * this.width);
    });
    return { value, mean, variance, gradient };
  }

  scatter(ids: readonly number[], parts: RowParts): void {
    ids.forEach((id, row) => {
      if (!this.rows.has(id)) this.rows.set(id, this.newRow());
      PARTS.forEach((part, index) => this.rows.get(id)!.set(rowOf(parts[part], row), index * this.width));
    });
  }

  /** In shared memory, whose growth does not make the garbage collector go over the whole heap. */
  private newRow(): Float32Array {
    const length = PARTS.length * this.width;
    if (this.slab.length === 0)
      this.slab = new Float32Array(
        new SharedArrayBuffer(ROWS_PER_SLAB * length * Float32Array.BYTES_PER_ELEMENT),
      );
    const row = this.slab.subarray(0, length);
    this.slab = this.slab.subarray(length);
    return row;
  }

  retain(ids: ReadonlySet<number>): void {
    for (const id of this.rows.keys()) if (!ids.has(id)) this.rows.delete(id);
  }

  /** The first `count` rows. */
  dense(count: number): FloatTensor {
    return stackRows(
      Array.from({ length: count }, (_, id) => this.value(id)),
      this.width,
    );
  }

  save(): Record<string, StoredTensor> {
    return {
      ids: integers([...this.rows.keys()]),
      rows: stackRows([...this.rows.values()], PARTS.length * this.width),
    };
  }
}
