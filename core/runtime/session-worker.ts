import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../errors.js';
import { OnnxSessions } from './onnx-sessions.js';

export interface Call {
  id: number;
  method: keyof OnnxSessions;
  args: unknown[];
}

export interface Reply {
  id: number;
  result?: unknown;
  error?: string;
}

const sessions = new OnnxSessions(workerData);
const port = parentPort!;

port.on('message', async ({ id, method, args }: Call) => {
  try {
    port.postMessage({ id, result: await Reflect.apply(sessions[method], sessions, args) } satisfies Reply);
  } catch (error) {
    port.postMessage({ id, error: messageOf(error) } satisfies Reply);
  }
  if (method === 'close') port.close();
});
