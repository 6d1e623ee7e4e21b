import { median } from '../support.js';

/** How a row reads its figure from a run, and which way is faster. */
export const MEDIAN_MS = { unit: 'ms', read: ({ ms }) => median(ms), isRate: false };
export const SECONDS = { unit: 's', read: ({ seconds }) => seconds, isRate: false };
export const PER_SECOND = { unit: '/s', read: ({ perSecond }) => perSecond, isRate: true };

/** One result for each interface in `ours`. */
export function* compare(work, { unit, read, isRate }, ours, peerName, peer, target) {
  const side = (run) => ({ value: read(run), megabytes: run.megabytes });
  const name = `${peerName} (${peer.setting})`;
  for (const [through, run] of Object.entries(ours)) {
    const ratio = isRate ? read(run) / read(peer) : read(peer) / read(run);
    yield { work, through, unit, ours: side(run), peer: { name, ...side(peer) }, ratio, target };
  }
}
