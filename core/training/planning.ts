import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { TrainOptions } from '../contracts/engine.js';
import { PdmrError } from '../errors.js';
import type { Pipeline } from '../plugin-host/pipeline.js';
import { isFinished, type Checkpoint, type Plan } from './checkpoint.js';

export type Decision = 'nothing' | 'resume' | 'plan';

export function checkTrainOptions({ steps, seed, budgetSeconds }: TrainOptions): void {
  const refuse = (message: string): never => {
    throw new PdmrError('BAD_USAGE', message);
  };
  if (steps !== undefined && !(Number.isSafeInteger(steps) && steps > 0))
    refuse(`Steps must be a whole number from 1, not ${steps}.`);
  if (seed !== undefined && seed >>> 0 !== seed)
    refuse(`The seed must be a whole number from 0 to 4294967295, not ${seed}.`);
  if (budgetSeconds !== undefined && !(Number.isFinite(budgetSeconds) && budgetSeconds > 0)) {
    refuse(`The budget must be a positive number of seconds, not ${budgetSeconds}.`);
  }
}

/** Changes when the same model would now be taught differently, or saved differently for search. */
export function teachingOf({ settings, fingerprints }: Pipeline): string {
  const [training, model] = [{ ...settings.training }, { ...settings.model }];
  if (model.softmax !== 'children') {
    // These have no effect then.
    Object.assign(training, { edgeStart: undefined, sampledChildren: undefined });
    Object.assign(model, { termWeights: undefined });
  }
  const parts = [fingerprints.filter, settings.alignment, settings.loss, training, model];
  const sorted = (_: string, value: unknown): unknown =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? Object.entries(value)
          .filter(([, own]) => own !== undefined)
          .sort(([a], [b]) => (a < b ? -1 : 1))
      : value;
  return createHash('sha256').update(JSON.stringify(parts, sorted)).digest('hex').slice(0, 16);
}

function askedIn({ seed, steps, budgetSeconds }: TrainOptions): Plan['asked'] {
  return { seed: seed ?? null, steps: steps ?? null, budgetSeconds: budgetSeconds ?? null };
}

/** `base` is the checkpoint to go on from, and `lastChange` the latest commit that changed what training reads. */
export function decide(
  base: Checkpoint | undefined,
  teaching: string,
  lastChange: number,
  options: TrainOptions,
): Decision {
  if (!base || base.teaching !== teaching || lastChange > base.commit) return 'plan';
  const asked = askedIn(options);
  const setsLength = asked.steps !== null || asked.budgetSeconds !== null;
  if (isFinished(base.plan)) return setsLength && !options.onlyIfNeeded ? 'plan' : 'nothing';
  return (!setsLength && asked.seed === null) || isDeepStrictEqual(asked, base.plan.asked)
    ? 'resume'
    : 'plan';
}

/** A plan whose length is yet to be set. */
export function newPlan(base: Checkpoint | undefined, teaching: string, options: TrainOptions): Plan {
  const learnt = base?.teaching === teaching ? base : undefined;
  return {
    asked: askedIn(options),
    seed: options.seed ?? 0,
    step: 0,
    steps: Infinity,
    since: !learnt ? 0 : isFinished(learnt.plan) ? learnt.commit : learnt.plan.since,
    examplesBefore: base?.examples ?? 0,
    curve: [],
  };
}
