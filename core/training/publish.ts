import type { Store } from '../../storage/index.js';
import { removeTriesExcept } from '../../storage/trie.js';
import { messageOf } from '../errors.js';
import type { Workspace } from '../runtime/program.js';
import { integers } from '../runtime/tensors.js';
import { defaultWeights } from '../search/default-weights.js';
import { TrainedModel } from '../search/trained-model.js';
import { ROOT } from '../trie/trie.js';
import { calibrate } from './calibration.js';
import {
  checkpointsOf,
  currentWeights,
  filesOf,
  isSameModel,
  rankingKey,
  isFinished,
  trainingOf,
  withCheckpoint,
  type Checkpoint,
} from './checkpoint.js';
import { writeCheckpointFiles } from './checkpoint-files.js';
import type { Course, TrainingContext } from './course.js';
import { diverged, type LearnerState } from './learner.js';
import { teachingOf } from './planning.js';
import type { Study } from './study.js';

/** Removes the files and tries that the manifest does not name. It needs the training lock. */
export async function removeUnused(store: Store): Promise<void> {
  const state = await store.read((view) => trainingOf(view.manifest));
  await store.files.removeExcept([]);
  await removeTriesExcept(store, state ? checkpointsOf(state).map(({ trie }) => trie) : []);
}

/** Loads a checkpoint as a query would, so that one which cannot answer is never published. */
async function proven(
  checkpoint: Checkpoint,
  course: Omit<Course, 'sampler'>,
  context: TrainingContext,
  calibrates: boolean,
): Promise<Checkpoint> {
  const { store, device } = context;
  const model = await TrainedModel.load(checkpoint, store.files, device);
  try {
    const [logProbs] = await store.read(async (view) =>
      (await model.scorers(model.trie(view), ['a query']))[0].scoreChildren([ROOT]),
    );
    if (!logProbs.every(Number.isFinite)) throw diverged("the model's output");
    const serving = await store.read((view) => trainingOf(view.manifest)?.serving);
    const earlier =
      serving && isSameModel(serving, checkpoint)
        ? currentWeights(serving, context.pipeline.settings)
        : undefined;
    const uncalibrated = { ...checkpoint, weights: earlier?.fittedOn ? earlier : checkpoint.weights };
    if (!calibrates) return uncalibrated;
    return await calibrate(model, course.documents, context).then(
      (measured) => ({ ...checkpoint, ...measured }),
      (error) => {
        // A guide that fails now must not cost the training.
        const message = `The model is saved, but the ranking's weights could not be fitted: ${messageOf(error)}`;
        context.report({ type: 'notice', level: 'warning', message });
        return uncalibrated;
      },
    );
  } finally {
    await model.close();
  }
}

/** Saves the course's progress as the index's latest checkpoint, in one commit. */
export async function publish(
  context: TrainingContext,
  course: Omit<Course, 'sampler'> & { study?: Study },
  workspace: Workspace,
  state: LearnerState,
  endsEpoch: boolean,
): Promise<void> {
  const { store, pipeline } = context;
  const { backbone, plan } = course;
  const files = await writeCheckpointFiles(
    store.files,
    { ...course, workspace },
    { ...state, disturbed: integers([...course.disturbed]) },
  );
  const examples = plan.examplesBefore + plan.step * backbone.training.batchSize;
  const unproven: Checkpoint = {
    fingerprint: pipeline.fingerprints.model,
    teaching: teachingOf(pipeline),
    backbone: { name: backbone.files.name, revision: backbone.files.revision },
    config: backbone.config,
    model: backbone.model,
    training: backbone.training,
    commit: course.commit,
    trie: course.trieRef,
    files,
    plan: structuredClone(plan),
    examples,
    weights: defaultWeights(pipeline, { ...backbone, examples }),
    weightsFor: rankingKey(pipeline.settings),
    validation: null,
  };
  const checkpoint = await proven(unproven, course, context, endsEpoch || isFinished(plan));
  await store.write((tx) => {
    const training = withCheckpoint(trainingOf(tx.manifest), checkpoint, endsEpoch);
    tx.update({ training, files: filesOf(training) });
  });
  await removeUnused(store);
  await store.tidy('large change');
  context.report({ type: 'checkpoint', step: plan.step, finished: isFinished(plan) });
}
