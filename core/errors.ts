/** Every stable error code, and whether the caller's input (`input`) or something else (`failure`) is at fault. */
const ERROR_KINDS = {
  BAD_USAGE: 'input',
  BAD_CONFIG: 'input',
  BAD_INPUT: 'input',
  NO_INDEX: 'input',
  NO_MODEL: 'input',
  EMPTY_CORPUS: 'input',
  EMPTY_QUERY: 'input',
  LIMIT_EXCEEDED: 'input',
  SOURCE_UNAVAILABLE: 'input',
  DUPLICATE_ID: 'input',
  UNKNOWN_DOCUMENT: 'input',
  UNKNOWN_PLUGIN: 'input',
  UNSUPPORTED_MODEL: 'input',
  REBUILD_REQUIRED: 'input',
  READ_ONLY: 'input',
  PLUGIN_FAILED: 'failure',
  PLUGIN_INCOMPATIBLE: 'failure',
  DOWNLOAD_FAILED: 'failure',
  DEVICE_UNAVAILABLE: 'failure',
  OUT_OF_MEMORY: 'failure',
  TRAINING_DIVERGED: 'failure',
  INDEX_BUSY: 'failure',
  INDEX_DAMAGED: 'failure',
  INDEX_TOO_NEW: 'failure',
  WRITE_FAILED: 'failure',
  ABORTED: 'failure',
  CLOSED: 'failure',
} as const;

export type ErrorCode = keyof typeof ERROR_KINDS;

/** An expected failure. Its message is one line that names the cause and the remedy. */
export class PdmrError extends Error {
  override readonly name = 'PdmrError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  get isBadInput(): boolean {
    return ERROR_KINDS[this.code] === 'input';
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new PdmrError('ABORTED', 'Stopped on request.', { cause: signal.reason });
}
