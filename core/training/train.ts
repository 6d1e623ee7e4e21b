import type { TrainOptions, TrainResult } from '../contracts/engine.js';
import { PdmrError } from '../errors.js';
import { trainingOf, type Checkpoint } from './checkpoint.js';
import type { TrainingContext } from './course.js';
import { decide, newPlan, teachingOf } from './planning.js';
import { changedAt, readTrainingCorpus } from './training-corpus.js';

const NOTHING_TO_LEARN: TrainResult = { steps: 0, examples: 0, seconds: 0, loss: null, finished: true };

const latestOf = (changes: Iterable<number>): number =>
  [...changes].reduce((last, commit) => Math.max(last, commit), 0);

/** The checkpoint that training can go on from under the index's present settings. */
export async function baseCheckpoint(context: TrainingContext): Promise<Checkpoint | undefined> {
  const { store, pipeline, rebuild } = context;
  const state = await store.read((view) => trainingOf(view.manifest));
  // After a rebuild that was given up, the model that still answers is the one to go on from.
  const base = [state?.latest, state?.serving].find(
    (checkpoint) => checkpoint?.fingerprint === pipeline.fingerprints.model,
  );
  if (!base || !rebuild) return base;
  return context.resolveModel(pipeline.settings.backbone, base.backbone.revision).then(
    () => base,
    (error) => (error instanceof PdmrError && error.code === 'REBUILD_REQUIRED' ? undefined : base),
  );
}

export function emptyIndex(): PdmrError {
  return new PdmrError(
    'EMPTY_CORPUS',
    'The index has no documents to train on. Add some with "pdmr-engine index PATH".',
  );
}

/** The caller holds the training lock. */
export async function train(context: TrainingContext, options: TrainOptions): Promise<TrainResult> {
  const { store, corpus, pipeline, signal } = context;
  const base = await baseCheckpoint(context);
  const teaching = teachingOf(pipeline);
  const changes = await corpus.read((view) => Array.from(view.catalog, changedAt));
  if (changes.length === 0 && !options.onlyIfNeeded) throw emptyIndex();
  if (changes.length === 0 || decide(base, teaching, latestOf(changes), options) === 'nothing')
    return { ...NOTHING_TO_LEARN };

  // Only now, so that a run with nothing to learn loads no tensor code.
  const [{ prepareCourse }, { runCourse }, { removeUnused }] = await Promise.all([
    import('./course.js'),
    import('./trainer.js'),
    import('./publish.js'),
  ]);
  const device = await context.device.forLongWork();
  const workspace = await device.workspace();
  try {
    const content = await readTrainingCorpus(corpus, signal);
    if (content.documents.length === 0) throw emptyIndex();
    const resumes =
      decide(base, teaching, latestOf(content.documents.map(({ changed }) => changed)), options) === 'resume';
    const plan = resumes ? base!.plan : newPlan(base, teaching, options);
    await removeUnused(store);
    return await runCourse(
      { ...context, device },
      await prepareCourse(context, content, plan, base),
      workspace,
      options,
    );
  } catch (error) {
    await removeUnused(store).catch(() => undefined);
    throw error;
  } finally {
    await workspace.close();
  }
}
