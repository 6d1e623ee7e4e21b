import { randomUUID } from 'node:crypto';
import type { Seal } from './tables.js';

/** Each format only adds to the one before, so an older index is read as it is. */
export const FORMAT_VERSION = 3;
export const MANIFEST_KEY = 'manifest';

export interface FileRef {
  name: string;
  bytes: number;
  /** The CRC-32 of the whole file. */
  checksum: number;
  /** Set for a file of rows, each of which is followed by its own CRC-32. */
  rowBytes?: number;
}

/** The parts of the manifest that the store's users fill. */
export interface ManifestSlots {
  /** Null until documents are first committed. */
  corpus: unknown;
  training: unknown;
  /** Every file that `training` names. */
  files: FileRef[];
}

/** How many records a table has, and the sum of their seals modulo 2^48. */
export interface Tally {
  count: number;
  digest: number;
}

export interface Manifest extends ManifestSlots {
  format: number;
  /** Counts commits from 1. */
  commit: number;
  /** Unique to this commit, even among copies of the index that went separate ways. */
  stamp: string;
  tables: Record<string, Tally>;
}

export function emptyManifest(): Manifest {
  return {
    format: FORMAT_VERSION,
    commit: 0,
    stamp: '',
    tables: {},
    corpus: null,
    training: null,
    files: [],
  };
}

export function nextManifest(manifest: Manifest): Manifest {
  return {
    ...manifest,
    format: FORMAT_VERSION,
    commit: manifest.commit + 1,
    stamp: randomUUID(),
    tables: structuredClone(manifest.tables),
  };
}

const DIGEST_MODULUS = 2 ** 48;

export function tally(tables: Record<string, Tally>, table: string, seal: Seal, sign: 1 | -1): void {
  const totals = Object.hasOwn(tables, table) ? tables[table] : (tables[table] = { count: 0, digest: 0 });
  totals.count += sign;
  totals.digest = (totals.digest + sign * seal + DIGEST_MODULUS) % DIGEST_MODULUS;
}
