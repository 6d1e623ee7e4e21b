/** The devices under test, from the comma-separated `PDMR_CHECK_DEVICES`. */
export const DEVICES = process.env.PDMR_CHECK_DEVICES?.split(',') ?? [];
if (DEVICES.length === 0)
  throw new Error('Run scripts/check-devices.sh, or scripts/check-gpu.sh with a device.');

/** Opens things that are closed after each test of the calling suite. */
export function closingAfterEach() {
  const open = [];
  afterEach(() => Promise.all(open.splice(0).map((thing) => thing.close())));
  return (thing) => open[open.push(thing) - 1];
}
