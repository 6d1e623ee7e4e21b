// Serves one `WorkerWorkspace`: as a thread for the CPU, and as a process for a GPU.
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../errors.js';
import { guarded } from './exit-guard.js';
import type { GpuSessions } from './gpu-sessions.js';
import { OnnxSessions } from './onnx-sessions.js';
import { buffersOf, lentIn, type Feeds, type Outputs } from './tensors.js';

export interface Call {
  id: number;
  method: keyof GpuSessions;
  args: unknown[];
}

export interface Reply {
  id: number;
  result?: unknown;
  error?: string;
  /** The feeds that a run on a thread has borrowed. */
  lent?: Feeds;
}

type Answer = (call: Call) => Promise<void>;

/** One call at a time, since a run's inputs must outlive it and the next call may replace them. */
function inTurn(answer: Answer): (call: Call) => void {
  let last = Promise.resolve();
  return (call) => void (last = last.then(() => answer(call)));
}

function serve(sessions: OnnxSessions, send: (reply: Reply, call?: Call) => void): Answer {
  return async (call) => {
    const { id, method, args } = call;
    try {
      send({ id, result: await Reflect.apply(Reflect.get(sessions, method), sessions, args) }, call);
    } catch (error) {
      send({ id, error: messageOf(error) });
    }
  };
}

if (parentPort) {
  const port = parentPort;
  const answer = serve(new OnnxSessions(workerData.options), (reply, call) => {
    if (call?.method !== 'run') return port.postMessage(reply);
    const lent = lentIn(call.args[1] as Feeds);
    port.postMessage({ ...reply, lent }, [...buffersOf(reply.result as Outputs), ...buffersOf(lent)]);
  });
  port.on(
    'message',
    inTurn(async (call) => {
      await guarded(workerData.guard, () => answer(call));
      if (call.method === 'close') port.close();
    }),
  );
} else {
  // A signal to the whole group must leave the parent time to save. This process ends when the parent lets go.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => undefined);
  const { GpuSessions } = await import('./gpu-sessions.js');
  process.on(
    'message',
    inTurn(serve(new GpuSessions(JSON.parse(process.argv[2])), (reply) => process.send!(reply))),
  );
}
