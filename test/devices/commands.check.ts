import { expect } from 'chai';
import { NOTES, Sandbox } from '../support/cli.js';
import { tinyBackbone } from '../support/tiny-backbone.js';
import { DEVICES } from './support.js';

describe('the commands', () => {
  async function trainAndQuery(device) {
    const settings = { backbone: tinyBackbone(), guides: ['bm25'], training: { batchSize: 2 } };
    const sandbox = new Sandbox({ ...NOTES, 'tiny.json': JSON.stringify(settings) });
    const { stderr } = await sandbox.ok(
      'index',
      'notes',
      '--config',
      'tiny.json',
      '--steps',
      '2',
      '--seed',
      '1',
      '--device',
      device,
    );
    expect(stderr).to.include(`Training for 2 steps on ${device}.`);
    expect(stderr).not.to.match(/warning|vulkan|dawn|onnxruntime|tensorflow[/ .]\w/i);
    const found = await sandbox.ok('query', 'patch a tyre', '--device', device, '--json');
    expect(found.stderr).to.equal('');
    return JSON.parse(found.stdout).results;
  }

  let onCpu;
  for (const device of DEVICES) {
    it(`train and query on ${device}, with no word from its libraries`, async () => {
      const [actual, expected] = [await trainAndQuery(device), await (onCpu ??= trainAndQuery('cpu'))];
      expect(actual[0].id).to.include('bike');
      expect(actual.map(({ id }) => id)).to.deep.equal(expected.map(({ id }) => id));
    });
  }

  it('doctor gives each working device a speed', async () => {
    const { stdout, stderr } = await new Sandbox().ok('doctor');
    for (const device of ['cpu', ...DEVICES])
      expect(stdout).to.match(new RegExp(`^${device} +[\\d.]+ GFLOP/s`, 'm'));
    expect(stderr).to.equal('');
  });
});
