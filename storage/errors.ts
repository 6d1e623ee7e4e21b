export type StorageErrorCode =
  | 'BAD_USAGE'
  | 'NO_INDEX'
  | 'READ_ONLY'
  | 'INDEX_BUSY'
  | 'INDEX_DAMAGED'
  | 'INDEX_TOO_NEW'
  | 'WRITE_FAILED'
  | 'ABORTED';

/** An expected failure. Its codes are a subset of the engine's. */
export class StorageError extends Error {
  override readonly name = 'StorageError';

  constructor(
    readonly code: StorageErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export class DamageError extends StorageError {
  constructor(
    readonly problem: string,
    cause?: unknown,
  ) {
    super('INDEX_DAMAGED', `The index is damaged: ${problem}. Run \`pdmr-engine check --repair\`.`, {
      cause,
    });
  }
}

/** The innermost message: LevelDB wraps the one that matters. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? reasonOf(error.cause) : error.message;
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

// LevelDB passes on the system's words but not its codes.
const DENIED = /permission denied|read-only file system|operation not permitted/i;
const EXHAUSTED = /too many open files|file table overflow|cannot allocate memory/i;
const FULL = /no space left|not enough space|quota exceeded|file too large/i;

/** Whether a write failed for lack of room or rights, and not because of what the folder holds. */
export function isUnwritable(error: unknown): boolean {
  const reason = reasonOf(error);
  return DENIED.test(reason) || FULL.test(reason);
}

export function writeFailure(folder: string, cause: unknown): StorageError {
  if (cause instanceof StorageError) return cause;
  const reason = reasonOf(cause);
  const [code, remedy] = DENIED.test(reason)
    ? (['READ_ONLY', 'Copy it to a folder that you can write to.'] as const)
    : (['WRITE_FAILED', 'Check that the disk has room, then run the command again.'] as const);
  return new StorageError(code, `Cannot write to ${folder} (${reason}). ${remedy}`, { cause });
}

/** Damage, unless the process only lacks rights or resources, which no repair would give it. */
export function readFailure(problem: string, cause: unknown): StorageError {
  if (cause instanceof StorageError) return cause;
  const reason = reasonOf(cause);
  if (!DENIED.test(reason) && !EXHAUSTED.test(reason))
    return new DamageError(`${problem} (${reason})`, cause);
  const [code, remedy] = DENIED.test(reason)
    ? (['BAD_USAGE', 'Make its files readable.'] as const)
    : (['INDEX_BUSY', 'Raise that limit, or try again.'] as const);
  return new StorageError(code, `Cannot read the index (${reason}). ${remedy}`, { cause });
}

/** Runs file operations, and turns the system's refusal into a `StorageError`. */
export function writing<T>(folder: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw writeFailure(folder, error);
  }
}
