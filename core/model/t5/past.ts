import { addPrefix, mapValues, sizeOf, underPrefix, zeros } from '../../runtime/tensors.js';
import type { Feeds, FloatTensor, Outputs } from '../../runtime/tensors.js';

/** Moves the kept rows to the front, in place. */
export function keepRows({ data, shape }: FloatTensor, kept: number[]): FloatTensor {
  const size = data.length / shape[0];
  kept.forEach((from, to) => from !== to && data.copyWithin(to * size, from * size, (from + 1) * size));
  return { data: data.subarray(0, kept.length * size), shape: shape.with(0, kept.length) };
}

/** Adds the last `count` steps of `added`. It fills the rest of a buffer that `isOwn`, since new memory is slow to touch. */
function extended(held: FloatTensor, added: FloatTensor, count: number, isOwn: boolean): FloatTensor {
  const [rows, heads, length, width] = held.shape;
  if (length === 0) return added;
  const shape = held.shape.with(2, length + count);
  let room = isOwn ? new Float32Array(held.data.buffer) : held.data;
  if (room.length < sizeOf(shape)) (room = new Float32Array(2 * sizeOf(shape))).set(held.data);
  const [before, after, given] = [length, length + count, added.shape[2]].map((steps) => steps * width);
  for (let head = rows * heads - 1; head >= 0; head--) {
    room.copyWithin(head * after, head * before, (head + 1) * before);
    const end = (head + 1) * given;
    room.set(added.data.subarray(end - count * width, end), head * after + before);
  }
  return { data: room.subarray(0, sizeOf(shape)), shape };
}

/** The decoder's keys and values of the steps fed so far, each [rows, heads, steps, headWidth]. */
export class Past {
  tensors: Outputs;
  /** The first pass's outputs are kept as they are, and a GPU's share one buffer. */
  private passes = 0;

  /** Shaped like the encoder's, but of no length. */
  constructor(memory: Feeds) {
    this.tensors = addPrefix(
      'past.',
      mapValues(underPrefix('memory.', memory), ({ shape }) => zeros(shape.with(2, 0))),
    );
  }

  /** Takes a pass's outputs, which end in its `count` steps. A graph stored in format 1 or 2 returns all steps. */
  add(outputs: Outputs, count: number): void {
    this.tensors = mapValues(this.tensors, (held, name) =>
      extended(held, outputs[name], count, this.passes > 1),
    );
    this.passes++;
  }

  keep(rows: number[]): void {
    this.tensors = mapValues(this.tensors, (held) => keepRows(held, rows));
  }
}
