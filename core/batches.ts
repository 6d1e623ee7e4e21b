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
