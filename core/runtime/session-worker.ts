// Serves one `WorkerWorkspace`: as a thread for the CPU, and as a process for a GPU.
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../errors.js';
import type { GpuSessions } from './gpu-sessions.js';
import { OnnxSessions } from './onnx-sessions.js';
import type { Outputs } from './tensors.js';

export interface Call {
  id: number;
  method: keyof GpuSessions;
  args: unknown[];
}

export interface Reply {
  id: number;
  result?: unknown;
  error?: string;
}

/** One call at a time, since a run's inputs must outlive it and the next call may replace them. */
function serve(
  sessions: OnnxSessions,
  send: (reply: Reply, method?: Call['method']) => void,
): (call: Call) => Promise<void> {
  let last = Promise.resolve();
  return ({ id, method, args }) =>
    (last = last.then(async () => {
      try {
        send({ id, result: await Reflect.apply(Reflect.get(sessions, method), sessions, args) }, method);
      } catch (error) {
        send({ id, error: messageOf(error) });
      }
    }));
}

if (parentPort) {
  const port = parentPort;
  const answer = serve(new OnnxSessions(workerData), (reply, method) => {
    // A run's outputs are its own, so they are handed over and not copied.
    const outputs = method === 'run' ? Object.values(reply.result as Outputs) : [];
    port.postMessage(
      reply,
      outputs.map(({ data }) => data.buffer as ArrayBuffer),
    );
  });
  port.on('message', async (call: Call) => {
    await answer(call);
    if (call.method === 'close') port.close();
  });
} else {
  // A signal to the whole group must leave the parent time to save. This process ends when the parent lets go.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => undefined);
  const { GpuSessions } = await import('./gpu-sessions.js');
  process.on(
    'message',
    serve(new GpuSessions(JSON.parse(process.argv[2])), (reply) => process.send!(reply)),
  );
}
