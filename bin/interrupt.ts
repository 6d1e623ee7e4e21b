import { say } from './output/terminal.js';

/** `npm run` forwards a Ctrl-C that the terminal has already delivered. */
const ECHO_MS = 250;

/** Aborts on the first SIGINT or SIGTERM, so work can be saved. A second one ends the process at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  const interrupt = (signal: NodeJS.Signals): void => {
    if (!controller.signal.aborted) {
      say('Stopping. Press Ctrl-C again to quit at once; the index is safe either way.');
      controller.abort();
      firstAt = Date.now();
    } else if (Date.now() - firstAt > ECHO_MS) {
      // `process.exit` would wait for a step that is running on another thread.
      process.off(signal, interrupt).kill(process.pid, signal);
    }
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  return controller.signal;
}
