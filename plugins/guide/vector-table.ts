import type { Models } from '../../core/contracts/plugin.js';
import type { GuideIndex, GuideScores } from '../../core/contracts/stages.js';
import { SCALE_BYTES, ZERO } from './vector-rows.js';

type Rows = ReturnType<GuideIndex['rows']>;

const DOCUMENTS_PER_BLOCK = 1024;

/** Some documents' rows, end to end. */
interface Block {
  rows: Rows;
  bytes: Uint8Array;
  scales: Float32Array;
}

function joinRows(rows: Rows, stride: number): Block {
  const bytes = Buffer.concat(rows.filter((row) => row !== undefined));
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const scales = new Float32Array(bytes.length / stride);
  for (let i = 0; i < scales.length; i++) scales[i] = view.getFloat32(i * stride, true);
  return { rows, bytes, scales };
}

/** One commit's passage vectors, laid out for a matrix product. It shares unchanged blocks with an earlier table. */
export class VectorTable {
  private readonly blocks: Block[] = [];
  private readonly bytes: Uint8Array[];
  /** Document `d` owns the passages from `firstPassage[d]` up to `firstPassage[d + 1]`. */
  private readonly firstPassage: Uint32Array;

  static of(rows: Rows, dimensions: number, earlier?: VectorTable): VectorTable {
    return earlier?.rows === rows ? earlier : new VectorTable(rows, dimensions, earlier);
  }

  private constructor(
    private readonly rows: Rows,
    dimensions: number,
    earlier?: VectorTable,
  ) {
    const stride = SCALE_BYTES + dimensions;
    for (let first = 0; first < rows.length; first += DOCUMENTS_PER_BLOCK) {
      const own = rows.slice(first, first + DOCUMENTS_PER_BLOCK);
      const old = earlier?.blocks[this.blocks.length];
      const isSame = old?.rows.length === own.length && own.every((row, i) => row === old.rows[i]);
      this.blocks.push(isSame ? old : joinRows(own, stride));
    }
    this.bytes = this.blocks.map(({ bytes }) => bytes);
    this.firstPassage = new Uint32Array(rows.length + 1);
    for (let d = 0; d < rows.length; d++)
      this.firstPassage[d + 1] = this.firstPassage[d] + (rows[d]?.length ?? 0) / stride;
  }

  /** Each passage's dot product with `query`, and each document's best, mixed with `leadShare` of its first. */
  async score(query: Float32Array, models: Models, leadShare = 0): Promise<GuideScores> {
    const pastScales = new Float32Array(SCALE_BYTES + query.length);
    pastScales.set(query, SCALE_BYTES);
    const products = await models.dotProducts(this.bytes, pastScales);
    const bias = ZERO * query.reduce((sum, value) => sum + value, 0);
    let passage = 0;
    for (const { scales } of this.blocks)
      for (let i = 0; i < scales.length; i++, passage++)
        products[passage] = (products[passage] - bias) * scales[i];

    const { firstPassage } = this;
    const documents = new Float32Array(this.rows.length);
    for (let d = 0; d < documents.length; d++) {
      let best = -Infinity;
      for (let p = firstPassage[d]; p < firstPassage[d + 1]; p++) if (products[p] > best) best = products[p];
      if (best > -Infinity) documents[d] = best + leadShare * (products[firstPassage[d]] - best);
    }
    return { documents, passages: (d) => products.subarray(firstPassage[d], firstPassage[d + 1]) };
  }
}
