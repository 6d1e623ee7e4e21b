import { expect } from 'chai';
import { CrashTrials } from '../bench/crash-trials.js';

describe('an interrupted command leaves a sound index, and running it again gives the same answers', () => {
  let trials;
  before(async () => (trials = await CrashTrials.create({ documents: 6, steps: 2 })));

  for (const [command, share] of [
    ['index', 0.6],
    ['train', 0.6],
    ['remove', 0.6],
  ] as const) {
    it(`${command}, killed after ${100 * share}% of its writes`, () => trials.kill(command, share, 'writes'));
  }

  it('remove, on a full disk', async () => {
    expect(await trials.fillDisk('remove', 0)).to.deep.equal({ interrupted: true, left: 'nothing' });
  });
});
