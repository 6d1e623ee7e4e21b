import { setImmediate as nextTurn } from 'node:timers/promises';
import { throwIfAborted } from './errors.js';

const TURN_MS = 20;

/** Long synchronous work, with pauses in which queries are answered and a stop is noticed. */
export async function forEachInTurns<Item>(
  items: readonly Item[],
  signal: AbortSignal | undefined,
  visit: (item: Item, index: number) => void,
): Promise<void> {
  for (let index = 0; index < items.length;) {
    await nextTurn();
    throwIfAborted(signal);
    const end = performance.now() + TURN_MS;
    do visit(items[index], index);
    while (++index < items.length && performance.now() < end);
  }
}

/** Like `Promise.all`, but it fails only once all have ended, so that no work outlives the caller. */
export async function allEnded<Work extends readonly unknown[]>(
  promises: Work,
): Promise<{ -readonly [At in keyof Work]: Awaited<Work[At]> }> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

/** Joins the calls of one turn of the event loop into one call of `run`, which gives a result for each item. */
export function coalesced<Item, Result>(
  run: (items: Item[]) => Promise<Result[]>,
): (items: readonly Item[]) => Promise<Result[]> {
  let gathering: { items: Item[]; results: Promise<Result[]> } | undefined;
  return async (own) => {
    const { items, results } = (gathering ??= {
      items: [],
      results: nextTurn().then((): Promise<Result[]> => {
        gathering = undefined;
        return run(items);
      }),
    });
    const first = items.length;
    for (const item of own) items.push(item);
    return (await results).slice(first, first + own.length);
  };
}

/** After a failure it starts no more work, waits for what is under way, and throws the first error. */
export async function forEachAtOnce<T>(
  items: Iterable<T> | AsyncIterable<T>,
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
