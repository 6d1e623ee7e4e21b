import { Cycle, deal } from './cycle.js';

/** Synthetic and labelled sources of examples, dealt at a fixed ratio. */
export class Stream<Source> {
  private readonly synthetic: Cycle<Source>;
  private readonly labelled: Cycle<Source>;
  private readonly labelShare: number;

  /** `seeds` are those of the two kinds' orders. */
  constructor(synthetic: Source[], labelled: Source[], mostLabelShare: number, seeds: [number, number][]) {
    this.synthetic = new Cycle(synthetic, seeds[0]);
    this.labelled = new Cycle(labelled, seeds[1]);
    // A handful of labels must not fill the share that is meant for many.
    this.labelShare =
      synthetic.length === 0 ? 1 : Math.min(mostLabelShare, labelled.length / synthetic.length);
  }

  /** What it counts for beside another stream. */
  get size(): number {
    return this.synthetic.items.length || this.labelled.items.length;
  }

  at(position: number): { item: Source; round: number } {
    const dealt = deal(position, this.labelShare);
    return (dealt.toFirst ? this.labelled : this.synthetic).at(dealt.position);
  }

  /** Each source with its share of the stream's examples. */
  *shares(): Generator<[Source, number]> {
    for (const item of this.labelled.items) yield [item, this.labelShare / this.labelled.items.length];
    for (const item of this.synthetic.items)
      yield [item, (1 - this.labelShare) / this.synthetic.items.length];
  }
}
