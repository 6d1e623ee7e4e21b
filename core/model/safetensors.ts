import { endianness } from 'node:os';
import { open } from 'node:fs/promises';
import { messageOf, PdmrError } from '../errors.js';
import { bytesOf, sizeOf, type FloatTensor } from '../runtime/tensors.js';

export interface StoredTensor {
  data: Float32Array | Int32Array | Uint8Array;
  shape: number[];
}

interface Entry {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

const LENGTH_BYTES = 8;
const LARGEST_HEADER = 100_000_000;

function halfToFloat(bits: number): number {
  const [sign, exponent, fraction] = [bits & 0x8000 ? -1 : 1, (bits >> 10) & 0x1f, bits & 0x3ff];
  if (exponent === 0x1f) return fraction ? NaN : sign * Infinity;
  return exponent === 0 ? sign * fraction * 2 ** -24 : sign * (1024 + fraction) * 2 ** (exponent - 25);
}

const DECODERS: Record<string, (buffer: ArrayBuffer) => StoredTensor['data']> = {
  F32: (buffer) => new Float32Array(buffer),
  I32: (buffer) => new Int32Array(buffer),
  F16: (buffer) => Float32Array.from(new Uint16Array(buffer), halfToFloat),
  BF16: (buffer) => new Float32Array(Uint32Array.from(new Uint16Array(buffer), (bits) => bits << 16).buffer),
};

function entriesOf(header: Uint8Array): [string, Entry][] {
  const parsed = JSON.parse(new TextDecoder().decode(header)) as Record<string, Entry>;
  return Object.entries(parsed).filter(([name]) => name !== '__metadata__');
}

/** The chunks of a safetensors file. The tensors' own memory is among them, not a copy. */
export function encodeSafetensors(tensors: Record<string, StoredTensor>): Uint8Array[] {
  if (endianness() !== 'LE') throw new Error('Weight files need a little-endian machine.');
  const header: Record<string, unknown> = { __metadata__: { format: 'pt' } };
  let offset = 0;
  for (const [name, { data, shape }] of Object.entries(tensors)) {
    const dtype = data instanceof Float32Array ? 'F32' : data instanceof Int32Array ? 'I32' : 'U8';
    header[name] = { dtype, shape, data_offsets: [offset, (offset += data.byteLength)] };
  }
  const json = Buffer.from(JSON.stringify(header));
  const padded = Buffer.concat([json, Buffer.alloc(-json.length & 7, ' ')]);
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeBigUInt64LE(BigInt(padded.length));
  return [length, padded, ...Object.values(tensors).map(({ data }) => bytesOf(data))];
}

/** For files that this program wrote. Byte tensors are views of `file`; the others are copies. */
export function decodeSafetensors(file: Uint8Array): Record<string, StoredTensor> {
  const start = LENGTH_BYTES + Number(new DataView(file.buffer, file.byteOffset).getBigUint64(0, true));
  const tensors = entriesOf(file.subarray(LENGTH_BYTES, start)).map(
    ([name, { dtype, shape, data_offsets }]) => {
      const bytes = file.subarray(start + data_offsets[0], start + data_offsets[1]);
      return [name, { data: dtype === 'U8' ? bytes : DECODERS[dtype](new Uint8Array(bytes).buffer), shape }];
    },
  );
  return Object.fromEntries(tensors);
}

async function readFloats(path: string): Promise<[string, FloatTensor][]> {
  const file = await open(path);
  const read = async (position: number, length: number): Promise<Uint8Array<ArrayBuffer>> => {
    const bytes = new Uint8Array(length);
    if ((await file.read(bytes, 0, length, position)).bytesRead < length) throw new Error('it is cut off');
    return bytes;
  };
  try {
    const headerLength = Number(new DataView((await read(0, LENGTH_BYTES)).buffer).getBigUint64(0, true));
    if (headerLength > LARGEST_HEADER) throw new Error('it has no safetensors header');
    const tensors: [string, FloatTensor][] = [];
    for (const [name, { dtype, shape, data_offsets }] of entriesOf(await read(LENGTH_BYTES, headerLength))) {
      if (!['F32', 'F16', 'BF16'].includes(dtype)) continue;
      const [from, to] = data_offsets;
      const data = DECODERS[dtype](
        (await read(LENGTH_BYTES + headerLength + from, to - from)).buffer,
      ) as Float32Array;
      if (data.length !== sizeOf(shape)) throw new Error(`${name} does not have its stated shape`);
      tensors.push([name, { data, shape }]);
    }
    return tensors;
  } finally {
    await file.close();
  }
}

/** Every floating-point tensor of a model's weight files, as float32. */
export async function readWeightFiles(paths: readonly string[]): Promise<Record<string, FloatTensor>> {
  const tensors: Record<string, FloatTensor> = {};
  for (const path of paths) {
    try {
      Object.assign(tensors, Object.fromEntries(await readFloats(path)));
    } catch (cause) {
      const message = `Cannot read the weights in ${path}: ${messageOf(cause)}. Replace the file, or delete it to download it again.`;
      throw new PdmrError('UNSUPPORTED_MODEL', message, { cause });
    }
  }
  return tensors;
}
