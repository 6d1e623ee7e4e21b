import { setImmediate as nextTurn } from 'node:timers/promises';

/** Like `Promise.all`, but it fails only once all have ended, so that no work outlives the caller. */
export async function allEnded<Result>(promises: readonly Promise<Result>[]): Promise<Result[]> {
  return (await Promise.allSettled(promises)).map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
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
