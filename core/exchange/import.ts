import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { writeTrie } from '../../storage/trie.js';
import type { ImportResult } from '../contracts/research.js';
import { PdmrError } from '../errors.js';
import { modelPathsIn } from '../model/hub/folder.js';
import { EMBEDDINGS, OUTPUT_MATRIX, readT5Config, readT5Weights } from '../model/t5/config.js';
import { createRandom } from '../random.js';
import { addPrefix, bytesOf, RESIDENT, underPrefix } from '../runtime/tensors.js';
import type { Backbone } from '../training/backbone.js';
import { trainingOf } from '../training/checkpoint.js';
import type { TrainingContext } from '../training/course.js';
import type { LearnerState } from '../training/learner.js';
import { newPlan, teachingOf } from '../training/planning.js';
import { publish, removeUnused } from '../training/publish.js';
import { WEIGHT } from '../training/step-names.js';
import { denseTrainables } from '../training/trainables.js';
import { trieOf } from '../trie/trie.js';
import { assertPlainT5, RECEIPT, trainsEveryWeight, type Receipt } from './export-model.js';
import { readSubject, trieDigest } from './subject.js';

async function readReceipt(folder: string): Promise<Receipt> {
  const receipt = await readFile(join(folder, RECEIPT), 'utf8')
    .then((text) => JSON.parse(text) as Partial<Receipt> | null)
    .catch(() => null);
  if (typeof receipt?.trie === 'string' && Number.isSafeInteger(receipt.steps) && receipt.steps! >= 0)
    return receipt as Receipt;
  throw new PdmrError(
    'BAD_INPUT',
    `${folder} has no usable ${RECEIPT}. Copy it there from the folder that "export --model" wrote.`,
  );
}

/** The folder's weights as those of a checkpoint whose optimizer has yet to start. */
async function readState(folder: string, backbone: Backbone): Promise<LearnerState> {
  const misfit = (problem: string): PdmrError =>
    new PdmrError(
      'UNSUPPORTED_MODEL',
      `The model in ${folder} cannot be imported: ${problem}. Train on from the one that "export --model" wrote.`,
    );
  const files = { ...backbone.files, ...modelPathsIn(folder), name: folder };
  if (!isDeepStrictEqual(await readT5Config(files), backbone.config))
    throw misfit("its config differs from the backbone's");
  const weights = await readT5Weights(files);
  const trained = Object.entries(denseTrainables(backbone, createRandom(0))).map(([name, { shape }]) => {
    if (!isDeepStrictEqual(weights[name]?.shape, shape))
      throw misfit(`${name} is missing or has another shape`);
    if (!weights[name].data.every(Number.isFinite)) throw misfit(`${name} is not finite`);
    return [name, weights[name]];
  });
  const isTied =
    Buffer.compare(bytesOf(weights[EMBEDDINGS].data), bytesOf(weights[OUTPUT_MATRIX].data)) === 0;
  if (backbone.config.tied && !isTied) throw misfit('its output matrix is no longer tied to its embeddings');
  return underPrefix(RESIDENT, addPrefix(WEIGHT, Object.fromEntries(trained)));
}

/** Makes a model that was trained elsewhere the index's checkpoint. The caller holds the training lock. */
export async function importModel(context: TrainingContext, folder: string): Promise<ImportResult> {
  const { store, pipeline, device } = context;
  assertPlainT5(pipeline.settings);
  if (!trainsEveryWeight(pipeline.settings)) {
    throw new PdmrError(
      'UNSUPPORTED_MODEL',
      'Only an index that trains every weight can import a model. Use one with --preset paper.',
    );
  }
  const receipt = await readReceipt(folder);
  const subject = await readSubject(context);
  if (receipt.trie !== trieDigest(subject)) {
    const problem = `The model in ${folder} was exported for other identifiers than this index now has`;
    throw new PdmrError(
      'BAD_INPUT',
      `${problem}. Import it into the index that it came from, with the documents and settings of that time.`,
    );
  }
  const { backbone, trie, base } = subject;
  const state = await readState(folder, backbone);
  const plan = {
    ...newPlan(base, teachingOf(pipeline), {}),
    step: receipt.steps,
    steps: receipt.steps,
    examplesBefore: 0,
  };
  const workspace = await device.workspace();
  try {
    const trieRef = {
      ...(await writeTrie(store, trie)),
      edgeIds: trie.edgeIds,
      mostRoutes: trieOf(trie).mostRoutes,
    };
    await publish(context, { ...subject, trieRef, disturbed: new Set(), plan }, workspace, state, false);
  } finally {
    await workspace.close();
    await removeUnused(store);
  }
  return { validation: await store.read((view) => trainingOf(view.manifest)!.serving.validation) };
}
