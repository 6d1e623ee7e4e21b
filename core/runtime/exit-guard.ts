// Node stops its threads when the process exits, and ONNX Runtime aborts the process if that happens during a call.
// So an exit first waits for each thread's call to end, and lets no other begin.

/** Two flags that a thread shares with its parent. */
export type ExitGuard = Int32Array;

const [IN_CALL, EXITING] = [0, 1];
const LONGEST_WAIT_MS = 60_000;
const guards = new Set<ExitGuard>();

function waitForCalls(): void {
  for (const guard of guards) Atomics.store(guard, EXITING, 1);
  for (const guard of guards) Atomics.wait(guard, IN_CALL, 1, LONGEST_WAIT_MS);
}

export function addExitGuard(): ExitGuard {
  const guard = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT));
  if (guards.size === 0) process.on('exit', waitForCalls);
  guards.add(guard);
  return guard;
}

export function removeExitGuard(guard: ExitGuard): void {
  guards.delete(guard);
  if (guards.size === 0) process.off('exit', waitForCalls);
}

/** For the thread. Once the process is exiting, it does nothing. */
export async function guarded(guard: ExitGuard, call: () => Promise<void>): Promise<void> {
  Atomics.store(guard, IN_CALL, 1);
  try {
    if (Atomics.load(guard, EXITING) === 0) await call();
  } finally {
    Atomics.store(guard, IN_CALL, 0);
    Atomics.notify(guard, IN_CALL);
  }
}
