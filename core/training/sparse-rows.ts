import type { StoredTensor } from '../model/safetensors.js';
import { integers, rowOf, stackRows, zeros, type FloatTensor } from '../runtime/tensors.js';

/** A row's values, then Adam's statistics for them. */
const PARTS = ['value', 'mean', 'variance'] as const;
export type RowParts = Record<(typeof PARTS)[number], FloatTensor>;

/** A large table of which training holds, updates and saves only the rows that it has touched. */
export class SparseRows {
  private readonly rows = new Map<number, Float32Array>();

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

  gather(ids: readonly number[]): RowParts {
    const [value, mean, variance] = PARTS.map(() => zeros([ids.length, this.width]));
    ids.forEach((id, row) => {
      const held = this.rows.get(id);
      value.data.set(this.value(id), row * this.width);
      if (held) mean.data.set(held.subarray(this.width, 2 * this.width), row * this.width);
      if (held) variance.data.set(held.subarray(2 * this.width), row * this.width);
    });
    return { value, mean, variance };
  }

  scatter(ids: readonly number[], parts: RowParts): void {
    ids.forEach((id, row) => {
      if (!this.rows.has(id)) this.rows.set(id, new Float32Array(PARTS.length * this.width));
      PARTS.forEach((part, index) => this.rows.get(id)!.set(rowOf(parts[part], row), index * this.width));
    });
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
