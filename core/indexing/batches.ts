/** Cuts items into runs of at most `count`, ending a run early once it weighs `weight`. */
export function* batches<T>(
  items: Iterable<T>,
  count: number,
  weight = Infinity,
  weightOf?: (item: T) => number,
): Generator<T[]> {
  let [batch, total] = [[] as T[], 0];
  for (const item of items) {
    total += weightOf?.(item) ?? 0;
    if (batch.push(item) < count && total < weight) continue;
    yield batch;
    [batch, total] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** After a failure it starts no more work, waits for what is under way, and throws the first error. */
export async function forEachAtOnce<T>(
  items: AsyncIterable<T>,
  width: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const running = new Set<Promise<void>>();
  const errors: unknown[] = [];
  try {
    for await (const item of items) {
      const task: Promise<void> = work(item)
        .catch((error: unknown) => void errors.push(error))
        .finally(() => running.delete(task));
      if (running.add(task).size >= width) await Promise.race(running);
      if (errors.length > 0) break;
    }
  } finally {
    await Promise.all(running);
  }
  if (errors.length > 0) throw errors[0];
}
