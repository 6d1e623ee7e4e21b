import type { Models } from '../../core/contracts/plugin.js';
import type { GuideScores, RowBlock } from '../../core/contracts/stages.js';
import { SCALE_BYTES, ZERO } from './vector-rows.js';

/** They outlive a table, since a commit leaves most blocks as they were. */
const scalesOfBlocks = new WeakMap<Uint8Array, Float32Array>();

function scalesOf(bytes: Uint8Array, stride: number): Float32Array {
  if (!scalesOfBlocks.has(bytes)) {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const scales = new Float32Array(bytes.length / stride);
    for (let i = 0; i < scales.length; i++) scales[i] = view.getFloat32(i * stride, true);
    scalesOfBlocks.set(bytes, scales);
  }
  return scalesOfBlocks.get(bytes)!;
}

/** One commit's passage vectors, scanned where they lie. */
export class VectorTable {
  private readonly bytes: Uint8Array[];
  private readonly scales: Float32Array[];
  /** Document `d` owns the passages from `firstPassage[d]` up to `firstPassage[d + 1]`. */
  private readonly firstPassage: Uint32Array;

  static of(blocks: readonly RowBlock[], dimensions: number, earlier?: VectorTable): VectorTable {
    return earlier?.blocks === blocks ? earlier : new VectorTable(blocks, SCALE_BYTES + dimensions);
  }

  private constructor(
    private readonly blocks: readonly RowBlock[],
    stride: number,
  ) {
    this.bytes = blocks.map(({ bytes }) => bytes);
    this.scales = this.bytes.map((bytes) => scalesOf(bytes, stride));
    this.firstPassage = new Uint32Array(blocks.reduce((count, { ends }) => count + ends.length, 1));
    let document = 0;
    for (const { ends } of blocks) {
      const before = this.firstPassage[document];
      for (let i = 0; i < ends.length; i++) this.firstPassage[++document] = before + ends[i] / stride;
    }
  }

  /** Each passage's dot product with `query`, and each document's best, mixed with `leadShare` of its first. */
  async score(query: Float32Array, models: Models, leadShare = 0): Promise<GuideScores> {
    const pastScales = new Float32Array(SCALE_BYTES + query.length);
    pastScales.set(query, SCALE_BYTES);
    const products = await models.dotProducts(this.bytes, pastScales);
    const bias = ZERO * query.reduce((sum, value) => sum + value, 0);
    let passage = 0;
    for (const scales of this.scales)
      for (let i = 0; i < scales.length; i++, passage++)
        products[passage] = (products[passage] - bias) * scales[i];

    const { firstPassage } = this;
    const documents = new Float32Array(firstPassage.length - 1);
    for (let d = 0; d < documents.length; d++) {
      let best = -Infinity;
      for (let p = firstPassage[d]; p < firstPassage[d + 1]; p++) if (products[p] > best) best = products[p];
      if (best > -Infinity) documents[d] = best + leadShare * (products[firstPassage[d]] - best);
    }
    return { documents, passages: (d) => products.subarray(firstPassage[d], firstPassage[d + 1]) };
  }
}
