import { DamageError, type FileRef, type Store } from '../../storage/index.js';
import { readTrie } from '../../storage/trie.js';
import { decodeSafetensors } from '../model/safetensors.js';
import type { Device } from '../runtime/device.js';
import { loadBackbone } from './backbone.js';
import { checkpointsOf, filesOf, trainingOf, type Checkpoint } from './checkpoint.js';
import type { TrainingContext } from './course.js';

type ResolveModel = TrainingContext['resolveModel'];

async function rewrite(
  store: Store,
  device: Device,
  resolveModel: ResolveModel,
  checkpoint: Checkpoint,
): Promise<Checkpoint['files']> {
  const { backbone: named, files, trie } = checkpoint;
  const state = decodeSafetensors(await store.files.read(files.state));
  const backbone = await loadBackbone(await resolveModel(named.name, named.revision), checkpoint);
  const { writeCheckpointFiles } = await import('./checkpoint-files.js');
  const workspace = await device.workspace();
  try {
    return await writeCheckpointFiles(
      store.files,
      { backbone, trie: await readTrie(store, trie), workspace },
      state,
    );
  } finally {
    await workspace.close();
  }
}

/**
 * Makes a checkpoint's damaged search files again from its trained state and its backbone, and says what it made.
 * Where the state, the trie or the manifest is damaged too, it leaves the index to the general repair.
 */
export async function restoreSearchFiles(
  store: Store,
  device: Device,
  resolveModel: ResolveModel,
): Promise<string[]> {
  const isSound = (file: FileRef): Promise<boolean> =>
    store.files.verify(file).then(
      () => true,
      () => false,
    );
  const read = (): Promise<ReturnType<typeof trainingOf>> => store.read((view) => trainingOf(view.manifest));
  const listed = await read().catch(() => undefined);
  if (!listed || (await Promise.all(filesOf(listed).map(isSound))).every(Boolean)) return [];

  const lock = await store.lock('training');
  try {
    const training = (await read())!;
    const rewritten = new Map<number, Checkpoint['files']>();
    for (const checkpoint of checkpointsOf(training)) {
      const { checksum } = checkpoint.files.state;
      if (!rewritten.has(checksum))
        rewritten.set(checksum, await rewrite(store, device, resolveModel, checkpoint));
      checkpoint.files = rewritten.get(checksum)!;
    }
    await store.write((tx) => tx.update({ training, files: filesOf(training) }));
    return ["the model's search files, from its trained state"];
  } catch (error) {
    // Anything else, such as a failed download, may pass, and must not cost the model.
    if (error instanceof DamageError) return [];
    throw error;
  } finally {
    await lock.release();
  }
}
