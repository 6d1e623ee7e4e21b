import { DamageError } from './errors.js';
import type { Files } from './files.js';
import { type Manifest, MANIFEST_KEY, tally, type Tally } from './manifest.js';
import { describeKey, isIntact, sealOf, tableOf } from './tables.js';
import type { View } from './view.js';

/** Runs a test, and gives the damage that it meets, if any. */
export async function damageIn(test: () => unknown): Promise<string[]> {
  try {
    await test();
    return [];
  } catch (error) {
    if (error instanceof DamageError) return [error.problem];
    throw error;
  }
}

/** Counts records as they are read, to compare with what a manifest says. */
export class Census {
  readonly tables: Record<string, Tally> = {};

  /** False for a record that fails its checksum. */
  add(key: string, record: Buffer): boolean {
    if (!isIntact(key, record)) return false;
    if (key !== MANIFEST_KEY) tally(this.tables, tableOf(key), sealOf(record), 1);
    return true;
  }

  /** The tables that have lost, gained or changed a record, each with what is wrong. */
  differences({ tables }: Manifest): Map<string, string> {
    const differences = new Map<string, string>();
    for (const name of new Set([...Object.keys(tables), ...Object.keys(this.tables)])) {
      const [found, expected] = [this.tables, tables].map((all) => all[name] ?? { count: 0, digest: 0 });
      if (found.count !== expected.count) {
        differences.set(name, `the table "${name}" has ${found.count} of its ${expected.count} records`);
      } else if (found.digest !== expected.digest) {
        differences.set(name, `the table "${name}" holds an outdated record`);
      }
    }
    return differences;
  }
}

export async function verifyFiles({ files: listed }: Manifest, files: Files): Promise<string[]> {
  const problems: string[] = [];
  for (const ref of listed) problems.push(...(await damageIn(() => files.verify(ref))));
  return problems;
}

/** Reads every record and every listed file. */
export async function verifyStore(view: View, files: Files): Promise<string[]> {
  const census = new Census();
  const problems: string[] = [];
  const unreadable = await damageIn(async () => {
    for await (const batch of view.rawBatches({})) {
      for (const [key, record] of batch) {
        if (!census.add(key, record)) problems.push(`record ${describeKey(key)} fails its checksum`);
      }
    }
  });
  const differences = unreadable.length > 0 ? unreadable : census.differences(view.manifest).values();
  return [...problems, ...differences, ...(await verifyFiles(view.manifest, files))];
}
