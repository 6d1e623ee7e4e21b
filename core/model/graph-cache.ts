import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import type { Graph } from '../runtime/program.js';
import { decodeGraphs, encodeGraphs } from './graph-bundle.js';
import { cacheRoot } from './hub/index.js';

/** Raise it when a cached model's traced graph changes. */
const GRAPH_VERSION = 3;
const CHECKSUM_BYTES = 4;

/** Traces a pretrained model once per machine, so that later runs load neither TensorFlow.js nor float weights. */
export async function cachedGraphs<Name extends string>(
  key: string,
  build: () => Promise<Record<Name, Graph>>,
): Promise<Record<Name, Graph>> {
  const folder = join(cacheRoot(), 'compiled');
  const path = join(folder, `${key}-v${GRAPH_VERSION}.graphs`);
  const cached = await readFile(path).catch(() => Buffer.alloc(0));
  const body = cached.subarray(CHECKSUM_BYTES);
  if (body.length > 0 && cached.readUInt32LE() === crc32(body))
    return decodeGraphs(body) as Record<Name, Graph>;

  const graphs = await build();
  const file = Buffer.concat([Buffer.alloc(CHECKSUM_BYTES), ...encodeGraphs(graphs)]);
  file.writeUInt32LE(crc32(file.subarray(CHECKSUM_BYTES)));
  const { default: writeFileAtomic } = await import('write-file-atomic');
  // A cache that cannot be written only costs the next run a trace.
  await mkdir(folder, { recursive: true })
    .then(() => writeFileAtomic(path, file))
    .catch(() => undefined);
  return graphs;
}
