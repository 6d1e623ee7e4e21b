import './no-telemetry.js';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { extname } from 'node:path';
import { Worker } from 'node:worker_threads';
import { addExitGuard, removeExitGuard } from './exit-guard.js';
import type { SessionOptions } from './onnx-sessions.js';
import type { Graph } from './program.js';
import type { Call, Reply } from './session-worker.js';
import { buffersOf, lentIn, mapValues, type Feeds } from './tensors.js';

const EXTENSION = extname(import.meta.url);
const ENTRY = new URL(`./session-worker${EXTENSION}`, import.meta.url);
/** Source needs its loader. Built code must not inherit flags such as `--input-type` or `--inspect`. */
const execArgv = EXTENSION === '.js' ? [] : undefined;

/** The thread or process that runs `session-worker`. */
export interface SessionHost {
  send(call: Call): void;
  /** Whether it keeps this process alive. */
  setBusy(busy: boolean): void;
  /** Ends it after its last call. */
  release(): void;
  /** Why it stopped. */
  ended: Promise<string>;
}

/** A call, and the buffers that go with it uncopied. */
function forThread(call: Call): [Call, ArrayBuffer[]] {
  if (call.method === 'run') return [call, buffersOf(lentIn(call.args[1] as Feeds))];
  if (call.method !== 'load') return [call, []];
  // A view would take its whole file along.
  const graph = call.args[0] as Graph;
  const [model, weights] = [
    new Uint8Array(graph.model),
    mapValues(graph.weights, (bytes) => new Uint8Array(bytes)),
  ];
  return [
    { ...call, args: [{ model, weights }] },
    [model, ...Object.values(weights)].map(({ buffer }) => buffer),
  ];
}

export function threadHost(options: SessionOptions, onReply: (reply: Reply) => void): SessionHost {
  const guard = addExitGuard();
  const worker = new Worker(ENTRY, { workerData: { options, guard }, execArgv })
    .on('message', onReply)
    .on('exit', () => removeExitGuard(guard));
  return {
    send: (call) => worker.postMessage(...forThread(call)),
    setBusy: (busy) => (busy ? worker.ref() : worker.unref()),
    release: () => undefined,
    ended: once(worker, 'exit').then(
      () => 'the compute thread has stopped',
      (error: Error) => error.message,
    ),
  };
}

/** GPU drivers write to the terminal and can abort, so they get a process of their own. */
export function processHost(
  options: SessionOptions,
  onReply: (reply: Reply) => void,
  env: NodeJS.ProcessEnv,
): SessionHost {
  const child = fork(ENTRY, [JSON.stringify(options)], {
    env: { ...process.env, ...env },
    execArgv,
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  }).on('message', onReply);
  return {
    // A failed send means that the process has ended, which `ended` reports.
    send: (call) => child.send(call, () => undefined),
    setBusy: (busy) => [child, child.channel].forEach((handle) => (busy ? handle?.ref() : handle?.unref())),
    release: () => child.kill('SIGKILL'),
    ended: once(child, 'exit').then(
      ([code, signal]) => `its process ended with ${signal ?? `status ${code}`}`,
      (error: Error) => error.message,
    ),
  };
}
