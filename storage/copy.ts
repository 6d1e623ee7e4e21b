import * as fs from 'node:fs';
import { join } from 'node:path';
import { DamageError, StorageError, writeFailure } from './errors.js';
import { diskName } from './files.js';
import * as layout from './folder.js';
import { openPrivate } from './level.js';
import { type Manifest, MANIFEST_KEY } from './manifest.js';
import type { Store } from './store.js';
import { encodeRecord } from './tables.js';
import { Census } from './verify.js';

/** Writes the intact ones among these records as a new, compact database. The first of a key counts. */
export async function writeDatabase(
  folder: string,
  batches: AsyncIterable<[string, Buffer][]>,
  manifestFor: (census: Census) => Manifest,
): Promise<void> {
  const database = await openPrivate(join(folder, layout.DATABASE), true);
  try {
    const census = new Census();
    for await (const records of batches) {
      const batch = database.batch();
      const keys = new Set([MANIFEST_KEY]);
      for (const [key, record] of records) {
        if (keys.has(key) || database.getSync(key) !== undefined || !census.add(key, record)) continue;
        keys.add(key);
        batch.put(key, record);
      }
      await batch.write();
    }
    const manifest = manifestFor(census);
    await database.put(MANIFEST_KEY, encodeRecord(MANIFEST_KEY, manifest), { sync: true });
    await database.compactRange(' ', '~');
    layout.createCommitFile(folder, manifest.commit);
  } finally {
    await database.close();
  }
}

function syncTree(path: string): void {
  for (const name of layout.listFolder(path)) syncTree(join(path, name));
  layout.sync(path);
}

/** Copies one commit, with its files and these folders, into a new or empty folder. Damage is never copied. */
export async function copyIndex(
  store: Store,
  destination: string,
  extras: { from: string; to: string }[],
): Promise<void> {
  const folder = layout.realFolder(destination);
  const existed = fs.existsSync(folder);
  if (existed && (!fs.statSync(folder).isDirectory() || layout.listFolder(folder).length > 0)) {
    throw new StorageError(
      'BAD_USAGE',
      `${folder} is not empty. Name a new or empty folder for the snapshot.`,
    );
  }
  try {
    const format = await store.readAtLength(async (view, files) => {
      layout.makeFolder(join(folder, layout.FILES));
      for (const ref of view.manifest.files) {
        await files.verify(ref);
        await fs.promises.copyFile(files.pathOf(ref), join(folder, layout.FILES, diskName(ref)));
      }
      await writeDatabase(folder, view.rawBatches({}), (census) => {
        const [problem] = census.differences(view.manifest).values();
        if (problem) throw new DamageError(problem);
        return view.manifest;
      });
      return view.manifest.format;
    });
    for (const { from, to } of extras) {
      await fs.promises.cp(from, join(folder, to), { recursive: true, dereference: true });
    }
    syncTree(folder);
    // Last, so that a copy cut short is not taken for an index.
    layout.writeMarker(folder, format);
    layout.createIndexFolder(folder);
  } catch (error) {
    for (const name of existed ? layout.listFolder(folder) : ['']) layout.remove(join(folder, name));
    throw writeFailure(folder, error);
  }
}
