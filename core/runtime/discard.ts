import { MessageChannel } from 'node:worker_threads';

const { port1: nowhere } = new MessageChannel();
nowhere.close();

/**
 * Frees an array's whole buffer now. Left to the collector, every 64 MB of such buffers starts a pass over the
 * whole heap, which takes a second beside a large corpus.
 */
export function discard({ buffer }: ArrayBufferView): void {
  nowhere.postMessage(null, [buffer as ArrayBuffer]);
}
