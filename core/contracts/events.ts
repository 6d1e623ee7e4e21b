export type ProgressEvent =
  | { type: 'notice'; level: 'info' | 'warning'; message: string }
  | { type: 'download'; model: string; file: string; bytes: number; totalBytes: number }
  /** Countable work other than training, such as `indexing documents` or `evaluating`. */
  | { type: 'work'; task: string; done: number; total?: number }
  /** Under `budgetSeconds`, `steps` is a guess that the `step` events correct. */
  | { type: 'plan'; steps: number; firstStep: number; device: string; budgetSeconds?: number }
  | {
      type: 'step';
      step: number;
      steps: number;
      loss: number;
      examplesPerSecond: number;
      secondsLeft: number;
    }
  | { type: 'checkpoint'; step: number; finished: boolean };

export type Report = (event: ProgressEvent) => void;
