import { allEnded } from '../../concurrency.js';
import type { Runnable } from '../../runtime/program.js';
import { lendable, mapValues, zeros } from '../../runtime/tensors.js';
import type { FloatTensor, Outputs } from '../../runtime/tensors.js';
import type { PrefixTree } from '../prefix-tree.js';
import type { T5Config } from './config.js';
import { DecoderLayout, EncoderLayout, MemoryLayout } from './layout.js';
import { keepRows, Past } from './past.js';
import type { T5Part } from './session.js';

/** Joins [1, heads, length, width] tensors as rows, with zeros after the shorter ones. */
function joinRows(parts: FloatTensor[], longest: number): FloatTensor {
  const [, heads, , width] = parts[0].shape;
  const joined = zeros([parts.length, heads, longest, width]);
  parts.forEach(({ data }, row) => {
    const size = data.length / heads;
    for (let head = 0; head < heads; head++)
      joined.data.set(data.subarray(head * size, (head + 1) * size), (row * heads + head) * longest * width);
  });
  return joined;
}

/** Decodes long inputs in step, each in a row of its own, so that none pays for attending over the others. */
export class RowBatch {
  private fed = 0;
  private readonly past: Past;

  private constructor(
    private readonly config: T5Config,
    private readonly run: Record<T5Part, Runnable>,
    private lengths: number[],
    private readonly longest: number,
    private memory: Outputs,
  ) {
    this.past = new Past(memory);
  }

  static async start(config: T5Config, run: Record<T5Part, Runnable>, inputs: number[][]): Promise<RowBatch> {
    const encoded = await allEnded(
      inputs.map((tokens) =>
        run.encoder(new EncoderLayout(config, 1, tokens.length).place(tokens, 0, 0).feeds()),
      ),
    );
    const lengths = inputs.map(({ length }) => length);
    const longest = Math.max(...lengths);
    const memory = mapValues(encoded[0], (_, name) =>
      joinRows(
        encoded.map((own) => own[name]),
        longest,
      ),
    );
    return new RowBatch(config, run, lengths, longest, memory);
  }

  /** Feeds each row's new steps, of which all have as many. Returns their hidden states, row after row. */
  async decode(trees: PrefixTree[]): Promise<FloatTensor> {
    const count = trees[0].size - this.fed;
    const layout = new DecoderLayout(this.config, trees.length, count, this.fed);
    const visible = new MemoryLayout(trees.length, count, this.longest);
    trees.forEach((tree, row) => {
      layout.place(tree, row, 0);
      visible.connect(row, [0, count], [0, this.lengths[row]]);
    });
    const { hidden, ...past } = await this.run.decoder({
      ...lendable({ ...this.memory, ...this.past.tensors }),
      ...layout.feeds(),
      memoryMask: visible.mask,
    });
    this.past.add(past, count);
    this.fed += count;
    return hidden;
  }

  keep(rows: number[]): void {
    if (rows.length === this.lengths.length) return;
    this.lengths = rows.map((row) => this.lengths[row]);
    this.memory = mapValues(this.memory, (held) => keepRows(held, rows));
    this.past.keep(rows);
  }
}
