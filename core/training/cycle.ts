import { createRandom, permutation } from '../random.js';

/** Goes through items in a new random order each round. Any position can be asked for, so a run resumes anywhere. */
export class Cycle<Item> {
  private round = -1;
  private order: Uint32Array = new Uint32Array();

  constructor(
    readonly items: readonly Item[],
    private readonly seed: readonly [number, ...number[]],
  ) {}

  at(position: number): { item: Item; round: number } {
    const round = Math.floor(position / this.items.length);
    if (round !== this.round) this.order = permutation(this.items.length, createRandom(...this.seed, round));
    this.round = round;
    return { item: this.items[this.order[position % this.items.length]], round };
  }
}

/** Deals positions evenly between two streams, `share` of them to the first, and renumbers them in each. */
export function deal(position: number, share: number): { toFirst: boolean; position: number } {
  const before = Math.floor(position * share);
  const toFirst = Math.floor((position + 1) * share) > before;
  return { toFirst, position: toFirst ? before : position - before };
}
