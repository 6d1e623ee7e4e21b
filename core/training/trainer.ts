import type { TrainOptions, TrainResult } from '../contracts/engine.js';
import { throwIfAborted } from '../errors.js';
import type { Workspace } from '../runtime/program.js';
import { TermMatcher } from '../terms/matcher.js';
import { TermTable } from '../terms/term-table.js';
import { trieOf } from '../trie/trie.js';
import { isFinished } from './checkpoint.js';
import { examplesAt, type Course, type TrainingContext } from './course.js';
import { Learner } from './learner.js';
import { paceOf } from './pace.js';
import { priorOffsets } from './prior-offsets.js';
import { publish } from './publish.js';
import { Schedule } from './schedule.js';
import { EDGE_VECTORS } from './step-names.js';
import { studyCorpus, type Study } from './study.js';

/** Leaves time within five minutes to set up and to save. */
export const DEFAULT_BUDGET_SECONDS = 280;
export const FEWEST_STEPS = { first: 40, later: 8 };
const CHECKPOINT_SECONDS = 180;

/** Sets a new plan's length: what was asked for, or else what the amount of new text calls for. */
function scheduleOf(
  { plan, sampler, backbone: { training } }: Course,
  { steps, budgetSeconds }: TrainOptions,
): Schedule {
  if (plan.step > 0) return new Schedule(plan, training.warmupShare);
  if (steps !== undefined || budgetSeconds !== undefined) {
    plan.steps = steps ?? Infinity;
    return new Schedule(plan, training.warmupShare, budgetSeconds);
  }
  plan.steps = Math.ceil(sampler.defaultExamples / training.batchSize);
  if (training.epochs !== null) return new Schedule(plan, training.warmupShare);
  plan.steps = Math.max(plan.steps, plan.examplesBefore === 0 ? FEWEST_STEPS.first : FEWEST_STEPS.later);
  return new Schedule(plan, training.warmupShare, DEFAULT_BUDGET_SECONDS);
}

async function createLearner(
  { pipeline, device }: TrainingContext,
  course: Course,
  { edgeStarts }: Study,
  workspace: Workspace,
): Promise<Learner> {
  const { backbone, trie, sampler, plan, saved } = course;
  const offsets = priorOffsets(trie, sampler.chances());
  const loss = pipeline.loss();
  const learner = await Learner.create({
    recipe: backbone,
    trie: trieOf(trie),
    loss,
    workspace,
    precision: (await device.forLongWork()).prefersInt8 ? backbone.model.precision : 'float32',
    seed: plan.seed,
    saved,
    edgeStarts,
    offsets,
    pace: await paceOf(course, loss, offsets),
  });
  learner.tables[EDGE_VECTORS].retain(new Set(trie.nodes.map(({ edgeId }) => edgeId)));
  return learner;
}

/** Takes a course's steps until its plan is finished or the signal stops it, saving as it goes. */
export async function runCourse(
  context: TrainingContext,
  course: Course,
  workspace: Workspace,
  options: TrainOptions,
): Promise<TrainResult> {
  const { report, signal, device } = context;
  const { plan, sampler } = course;
  const { batchSize, epochs } = course.backbone.training;
  const study = await studyCorpus(course, signal);
  const matcher = study.terms && new TermMatcher(TermTable.of(study.terms));
  const learner = await createLearner(context, course, study, workspace);
  course.saved = undefined;
  throwIfAborted(signal);

  const loss = context.pipeline.loss();
  const schedule = scheduleOf(course, options);
  const stepsPerEpoch = epochs === null ? Infinity : Math.ceil(sampler.defaultExamples / epochs / batchSize);
  const firstStep = plan.step;
  report({
    type: 'plan',
    steps: plan.steps,
    firstStep,
    budgetSeconds: schedule.budgetSeconds,
    device: (await device.forLongWork()).name,
  });

  for (let savedAt = 0, stops = false; !stops;) {
    const started = performance.now();
    const batch = await examplesAt(course, loss, plan.step * batchSize, batchSize);
    // A synthetic query is copied from its passage. Matching would solve it, and the network would learn nothing.
    for (const example of batch) if (example.isLabelled) example.matches = matcher?.match(example.query);
    const taken = await learner.step(batch, schedule.rateFactor);
    schedule.record((performance.now() - started) / 1000, taken.loss);
    const { step, steps } = plan;
    const { secondsPerStep } = schedule;
    report({
      type: 'step',
      step,
      steps,
      loss: schedule.loss,
      examplesPerSecond: batchSize / secondsPerStep,
      secondsLeft: (steps - step) * secondsPerStep,
    });

    const endsEpoch = epochs !== null && (step % stepsPerEpoch === 0 || isFinished(plan));
    const isDue = schedule.seconds - savedAt >= CHECKPOINT_SECONDS;
    if (isFinished(plan) || signal?.aborted || endsEpoch || isDue) {
      await publish(context, { ...course, study }, workspace, await learner.state(), endsEpoch);
      savedAt = schedule.seconds;
      stops = isFinished(plan) || signal?.aborted === true;
    }
  }
  const steps = plan.step - firstStep;
  return {
    steps,
    examples: steps * batchSize,
    seconds: schedule.seconds,
    loss: schedule.loss,
    finished: isFinished(plan),
  };
}
