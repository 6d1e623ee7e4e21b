import { once } from 'node:events';
import { basename, resolve } from 'node:path';
import { messageOf } from '../index.js';
import { say } from './output/terminal.js';

/** Editors and checkouts write in bursts. */
const SETTLE_MS = 300;

/**
 * Runs `round` now and after every change under `paths`, until `signal` aborts.
 * A round's own signal aborts once there is a newer change to look at.
 */
export async function watchSources(
  { paths, index, signal }: { paths: string[]; index: string; signal: AbortSignal },
  round: (superseded: AbortSignal) => Promise<void>,
): Promise<void> {
  const { watch } = await import('chokidar');
  const roots = paths.map((path) => resolve(path));
  const ignored = (path: string): boolean =>
    !roots.includes(path) &&
    (path === resolve(index) || /^(\.(?!gitignore$)|node_modules$)/.test(basename(path)));

  let change = new AbortController();
  let settle: NodeJS.Timeout | undefined;
  const stop = (): void => change.abort();
  signal.addEventListener('abort', stop);
  const watcher = watch(roots, { ignored, ignoreInitial: true, ignorePermissionErrors: true })
    .on('error', (error) => say(`Warning: some changes may go unseen: ${messageOf(error)}`))
    .on('all', () => {
      clearTimeout(settle);
      settle = setTimeout(stop, SETTLE_MS);
    });
  try {
    await new Promise<void>((ready) => watcher.once('ready', ready));
    say('Watching for changes. Ctrl-C stops.');
    while (!signal.aborted) {
      change = new AbortController();
      await round(change.signal);
      if (!change.signal.aborted) await once(change.signal, 'abort');
    }
  } finally {
    clearTimeout(settle);
    await watcher.close();
  }
}
