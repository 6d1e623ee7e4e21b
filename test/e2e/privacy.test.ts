import { mkdirSync, readdirSync } from 'node:fs';
import { expect } from 'chai';
import { NOTES, Sandbox } from '../support/cli.js';

describe('privacy', () => {
  it("keeps ONNX Runtime's telemetry from starting, which would leave a device id in the home folder", async () => {
    const sandbox = new Sandbox(NOTES);
    const home = sandbox.path('home');
    mkdirSync(home);
    // A bare environment, since ONNX Runtime also stays quiet wherever it sees a CI variable.
    sandbox.env = {
      HOME: home,
      HF_HOME: sandbox.path('models'),
      PDMR_ENGINE_DATA_DIR: sandbox.path('.plugins'),
    };
    await sandbox.ok('index', 'notes', '--config', 'tiny.json', '--steps', '1');
    expect(readdirSync(home, { recursive: true }).filter((path) => /onnxruntime/i.test(path))).to.deep.equal(
      [],
    );
  });
});
