import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { expect } from 'chai';
import { findGpu } from '../../core/runtime/find-gpu.js';
import { openGpu } from '../../core/runtime/open-workspace.js';
import { probe, probeGraph } from '../../core/runtime/probe.js';
import { closingAfterEach, DEVICES } from './support.js';

describe("a GPU's process", () => {
  const opened = closingAfterEach();

  for (const provider of DEVICES.filter((name) => name !== 'tensorflow')) {
    it(`outlives Ctrl-C on ${provider}, and its crash is an ordinary error`, async () => {
      let child;
      const record = (started) => (child ??= started.process);
      subscribe('child_process', record);
      const workspace = opened(
        await openGpu(provider, 1).finally(() => unsubscribe('child_process', record)),
      );
      const run = await workspace.load(await probeGraph());
      child.kill('SIGINT');
      await probe(run);
      child.kill('SIGKILL');
      expect(await probe(run).catch(({ code }) => code)).to.equal('DEVICE_UNAVAILABLE');
    });
  }
});

if (process.env.VK_ICD_FILENAMES?.includes('swiftshader')) {
  describe('with a software adapter', () => {
    it('auto does not see it', async () => {
      expect(await openGpu('webgpu', 1, true).catch(({ code }) => code)).to.equal('DEVICE_UNAVAILABLE');
    });

    it('auto turns it down even where it cannot be hidden', async () => {
      expect(await findGpu(['webgpu'], false)).to.equal(undefined);
    });
  });
}
