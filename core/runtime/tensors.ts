/** A tensor in ordinary memory. */
export interface HostTensor<Data = Float32Array | Int32Array | Uint8Array> {
  data: Data;
  shape: number[];
  /** See `lendable`. */
  isLendable?: boolean;
}

export type FloatTensor = HostTensor<Float32Array>;
export type Feeds = Record<string, HostTensor>;
export type Outputs = Record<string, FloatTensor>;
export type Precision = 'int8' | 'float32';

/** A weight that training leaves alone. Graphs that share its name share its bytes when saved. */
export interface FrozenMatrix extends FloatTensor {
  name: string;
}

/** Inputs and outputs whose names start with this stay in the workspace between runs. */
export const RESIDENT = 'resident/';

/** Added to a logit to take it out of a softmax. */
export const MASKED = -1e9;

export function sizeOf(shape: readonly number[]): number {
  return shape.reduce((size, length) => size * length, 1);
}

export function zeros(shape: number[]): FloatTensor {
  return { data: new Float32Array(sizeOf(shape)), shape };
}

export function wholeZeros(shape: number[]): HostTensor<Int32Array> {
  return { data: new Int32Array(sizeOf(shape)), shape };
}

export function scalar(value: number): FloatTensor {
  return { data: Float32Array.of(value), shape: [] };
}

export function integers(values: ArrayLike<number>, shape = [values.length]): HostTensor<Int32Array> {
  return { data: Int32Array.from(values), shape };
}

export function rowOf({ data, shape }: FloatTensor, row: number): Float32Array {
  const width = shape[shape.length - 1];
  return data.subarray(row * width, (row + 1) * width);
}

export function stackRows(rows: readonly Float32Array[], width: number): FloatTensor {
  const stacked = zeros([rows.length, width]);
  rows.forEach((row, index) => stacked.data.set(row, index * width));
  return stacked;
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

export function mapValues<From, To>(
  record: Record<string, From>,
  convert: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, convert(value, name)]));
}

/**
 * Lets another thread borrow these feeds for a run, which is quicker than copying them. Each must have a buffer
 * of its own that nothing reads meanwhile, and gets it back as a new `data`.
 */
export function lendable(feeds: Feeds): Feeds {
  for (const tensor of Object.values(feeds)) tensor.isLendable = true;
  return feeds;
}

export function lentIn(feeds: Feeds): Feeds {
  return Object.fromEntries(Object.entries(feeds).filter(([, { isLendable }]) => isLendable));
}

export function buffersOf(tensors: Feeds): ArrayBuffer[] {
  return Object.values(tensors).map(({ data }) => data.buffer as ArrayBuffer);
}

export function addPrefix<Value>(prefix: string, record: Record<string, Value>): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [prefix + name, value]));
}

/** The entries whose names start with `prefix`, without it. */
export function underPrefix<Value>(prefix: string, record: Record<string, Value>): Record<string, Value> {
  const entries = Object.entries(record).filter(([name]) => name.startsWith(prefix));
  return Object.fromEntries(entries.map(([name, value]) => [name.slice(prefix.length), value]));
}
