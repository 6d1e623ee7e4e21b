import type { InputSpec } from '../program.js';
import type { GraphBuilder } from './graph-builder.js';

function isPrime(candidate: number): boolean {
  for (let divisor = 2; divisor * divisor <= candidate; divisor++)
    if (candidate % divisor === 0) return false;
  return true;
}

/**
 * TensorFlow.js knows only fixed shapes. So each length that varies is traced as a large prime of its own,
 * and factoring a traced shape tells which run-time lengths it is made of. One graph then serves every batch.
 */
export class DynamicShapes {
  private readonly lengths = new Map<string, { prime: number; input: string; axis: number }>();
  private readonly sums = new Set<number>();
  /** Above the prime factors of every common layer width and vocabulary size. */
  private lastPrime = 30_000;

  constructor(private readonly graph: GraphBuilder) {}

  traced(input: string, shape: InputSpec['shape']): number[] {
    return shape.map((length, axis) => {
      if (typeof length === 'number') return length;
      if (length.includes('+')) {
        const total = length.split('+').reduce((sum, term) => sum + this.lengths.get(term)!.prime, 0);
        this.sums.add(total);
        return total;
      }
      if (!this.lengths.has(length)) {
        do this.lastPrime++;
        while (!isPrime(this.lastPrime));
        this.lengths.set(length, { prime: this.lastPrime, input, axis });
      }
      return this.lengths.get(length)!.prime;
    });
  }

  /** A traced shape as a graph states it, with one name for each length that varies. */
  named(shape: readonly number[]): InputSpec['shape'] {
    return shape.map((length) => (this.varies(length) || this.sums.has(length) ? `length${length}` : length));
  }

  /** A graph value that holds the run-time form of a traced shape. */
  value(shape: readonly number[]): string {
    if (!shape.some((length) => this.varies(length))) return this.graph.integers(shape);
    return this.graph.node(
      'Concat',
      shape.map((length) => this.length(length)),
      { axis: 0 },
    );
  }

  /** The same for `Reshape`, which can work out one length by itself. */
  reshapeTarget(shape: readonly number[]): string {
    if (shape.filter((length) => this.varies(length)).length > 1) return this.value(shape);
    return this.graph.integers(shape.map((length) => (this.varies(length) ? -1 : length)));
  }

  private varies(length: number): boolean {
    return [...this.lengths.values()].some(({ prime }) => length % prime === 0);
  }

  private length(traced: number): string {
    const factors: string[] = [];
    let rest = traced;
    for (const { prime, input, axis } of this.lengths.values()) {
      for (; rest % prime === 0; rest /= prime) {
        factors.push(this.graph.node('Shape', [input], { start: axis, end: axis + 1 }));
      }
    }
    if (rest > 1 || factors.length === 0) factors.push(this.graph.integers([rest]));
    return factors.reduce((product, factor) => this.graph.node('Mul', [product, factor]));
  }
}
