import type { Plan } from './checkpoint.js';

/** Steps whose times make the estimate of speed. */
const RECENT_STEPS = 30;
const CURVE_POINTS = 200;

/** Walks through a plan. Under a time budget it keeps the plan's length in line with the measured speed. */
export class Schedule {
  seconds = 0;
  private readonly recent: { seconds: number; loss: number }[] = [];
  private readonly mostSteps: number;

  constructor(
    readonly plan: Plan,
    private readonly warmupShare: number,
    readonly budgetSeconds?: number,
  ) {
    this.mostSteps = plan.steps;
    // Until a step has been timed, guess that it is quick: too gentle a start does no harm.
    this.fitToBudget(0.1);
  }

  /** Linear warm-up, then linear decay to zero. */
  get rateFactor(): number {
    const { step, steps } = this.plan;
    return Math.min(
      1,
      (step + 1) / (this.warmupShare * steps),
      (steps - step) / ((1 - this.warmupShare) * steps),
    );
  }

  get secondsPerStep(): number {
    return this.recent.reduce((sum, { seconds }) => sum + seconds, 0) / this.recent.length;
  }

  /** The mean over the last few steps. */
  get loss(): number {
    const last = this.recent.slice(-10);
    return last.reduce((sum, { loss }) => sum + loss, 0) / last.length;
  }

  record(seconds: number, loss: number): void {
    this.seconds += seconds;
    if (this.recent.push({ seconds, loss }) > RECENT_STEPS) this.recent.shift();
    this.plan.step++;
    this.fitToBudget(this.secondsPerStep);
    const { step, steps, curve } = this.plan;
    if (step === steps || step - (curve.at(-1)?.[0] ?? -Infinity) >= steps / CURVE_POINTS)
      curve.push([step, this.loss]);
  }

  private fitToBudget(secondsPerStep: number): void {
    const affordable = Math.max(
      0,
      Math.floor(((this.budgetSeconds ?? Infinity) - this.seconds) / secondsPerStep),
    );
    this.plan.steps = Math.max(1, Math.min(this.mostSteps, this.plan.step + affordable));
  }
}
