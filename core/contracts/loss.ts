/** A tensor whose values exist only when the compiled step runs. */
export interface Tensor {
  readonly shape: readonly number[];
}

type Operand = Tensor | number;

/** The differentiable operations that a loss may use. Binary ones broadcast. */
export interface TensorOps {
  add(a: Operand, b: Operand): Tensor;
  sub(a: Operand, b: Operand): Tensor;
  mul(a: Operand, b: Operand): Tensor;
  div(a: Operand, b: Operand): Tensor;
  neg(x: Tensor): Tensor;
  exp(x: Tensor): Tensor;
  log(x: Tensor): Tensor;
  square(x: Tensor): Tensor;
  relu(x: Tensor): Tensor;
  /** Along the last axis, which it removes. */
  sum(x: Tensor): Tensor;
  /** Along the last axis, which it removes. Entries whose mask is 0 are left out. */
  logSumExp(x: Tensor, mask: Tensor): Tensor;
}

export interface LossExample {
  /** How many identifiers the query's document has. */
  identifierCount: number;
  /** Which of them belongs to the query's primary passage. */
  primary: number;
  /** Seeded and uniform in [0, 1). */
  random: () => number;
}

export interface LossTarget {
  /** Below `identifierCount`. */
  identifier: number;
  weight: number;
}

export interface LossInputs {
  /** [examples, targets]: each target's log-probability, summed over its steps. */
  logProbs: Tensor;
  /** [examples, targets]: the same under label smoothing. */
  smoothedLogProbs: Tensor;
  /** [examples, targets]: the weights from `prepare`; 0 on padding. */
  weights: Tensor;
  /** [examples, targets]: 1 on real targets and 0 on padding. */
  mask: Tensor;
  /** [steps, children]: the logits at each decoder step. */
  stepLogits: Tensor;
  /** Broadcasts to [steps, children]: 1 where the column is a choice at that step. */
  stepMask: Tensor;
}

export interface Loss {
  /** Ordinary code that picks one example's targets. */
  prepare(example: LossExample): LossTarget[];
  /** Pure tensor code that runs once, when traced. It returns each example's loss: [examples]. */
  compute(inputs: LossInputs, ops: TensorOps): Tensor;
}
