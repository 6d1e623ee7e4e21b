import { DamageError, type FileRef, type Store } from '../../storage/index.js';
import { readTrie } from '../../storage/trie.js';
import type { Corpus } from '../indexing/corpus.js';
import { decodeSafetensors } from '../model/safetensors.js';
import type { Device } from '../runtime/device.js';
import { loadBackbone } from './backbone.js';
import { checkpointsOf, filesOf, trainingOf, type Checkpoint } from './checkpoint.js';
import type { TrainingContext } from './course.js';
import type { Study } from './study.js';
import { readTrainingCorpus } from './training-corpus.js';

type ResolveModel = TrainingContext['resolveModel'];

const isSound = ({ files }: Store, file: FileRef): Promise<boolean> =>
  files.verify(file).then(
    () => true,
    () => false,
  );

async function rewrite(
  corpus: Corpus,
  device: Device,
  resolveModel: ResolveModel,
  checkpoint: Checkpoint,
): Promise<Checkpoint['files']> {
  const { store } = corpus;
  const { backbone: named, files } = checkpoint;
  const trie = await readTrie(store, checkpoint.trie);
  const state = decodeSafetensors(await store.files.read(files.state));
  const backbone = await loadBackbone(await resolveModel(named.name, named.revision), checkpoint);
  const { writeCheckpointFiles } = await import('./checkpoint-files.js');
  // These two also come from the text, which may have changed or be damaged, so sound ones are kept.
  const kept: Partial<Checkpoint['files']> = {};
  for (const name of ['edges', 'terms'] as const)
    if (files[name] && (await isSound(store, files[name]))) kept[name] = files[name];
  const { studies, studyCorpus } = await import('./study.js');
  let study: Study | undefined;
  if (studies(backbone) && (kept.edges !== files.edges || kept.terms !== files.terms)) {
    const { documents } = await readTrainingCorpus(corpus, undefined, { skipsDamaged: true });
    const known = documents.filter(({ number }) => trie.leaves[number]?.length);
    study = await studyCorpus({ documents: known, trie, backbone });
  }
  const workspace = await device.workspace();
  try {
    return {
      ...(await writeCheckpointFiles(store.files, { backbone, trie, study, workspace }, state)),
      ...kept,
    };
  } finally {
    await workspace.close();
  }
}

/**
 * Makes a checkpoint's damaged search files again from its trained state and its backbone, and says what it made.
 * Where the state, the trie or the manifest is damaged too, it leaves the index to the general repair.
 */
export async function restoreSearchFiles(
  corpus: Corpus,
  device: Device,
  resolveModel: ResolveModel,
): Promise<string[]> {
  const { store } = corpus;
  const read = (): Promise<ReturnType<typeof trainingOf>> => store.read((view) => trainingOf(view.manifest));
  const listed = await read().catch(() => undefined);
  if (!listed || (await Promise.all(filesOf(listed).map((file) => isSound(store, file)))).every(Boolean))
    return [];

  const lock = await store.lock('training');
  try {
    const training = (await read())!;
    const rewritten = new Map<number, Checkpoint['files']>();
    for (const checkpoint of checkpointsOf(training)) {
      const { checksum } = checkpoint.files.state;
      if (!rewritten.has(checksum))
        rewritten.set(checksum, await rewrite(corpus, device, resolveModel, checkpoint));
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
