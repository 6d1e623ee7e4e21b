import * as tf from '@tensorflow/tfjs';
import { expect } from 'chai';
import { Device } from '../../core/runtime/device.js';
import { GpuSessions } from '../../core/runtime/gpu-sessions.js';
import { add, matMul, sum } from '../../core/runtime/ops.js';
import { floatInput } from '../../core/runtime/program.js';
import { RESIDENT, zeros } from '../../core/runtime/tensors.js';
import { trace } from '../../core/runtime/tracing/trace.js';
import { recipeFor } from '../support/models.js';
import { learnerOn, smallCourse, takeSteps } from '../support/small-course.js';
import { tinyBackbone } from '../support/tiny-backbone.js';
import { closingAfterEach, DEVICES } from './support.js';

const COUNT = `${RESIDENT}count`;
const COUNTER = {
  inputs: { [COUNT]: floatInput(2), x: floatInput('rows', 1) },
  run: ({ [COUNT]: count, x }) => {
    const total = sum(matMul(x, x, false, true));
    return { [COUNT]: add(add(count, 1), total), total };
  },
};

describe('device memory', () => {
  const opened = closingAfterEach();

  for (const name of DEVICES) {
    it(`running out on ${name} is OUT_OF_MEMORY, and harms no resident tensor`, async () => {
      const workspace = opened(await new Device(name).workspace());
      const run = await workspace.compile(COUNTER);
      await workspace.write({ [COUNT]: zeros([2]) });
      await run({ x: zeros([2, 1]) });
      // A product of 256 TB, which is more than a process can address.
      const error = await run({ x: zeros([2 ** 23, 1]) }).catch((error) => error);
      expect(error.code, error.message).to.equal('OUT_OF_MEMORY');
      await run({ x: zeros([2, 1]) });
      expect([...(await workspace.read([COUNT]))[COUNT].data]).to.deep.equal([2, 2]);
    });
  }

  if (DEVICES.includes('webgpu')) {
    it('webgpu keeps resident tensors on the device, and frees those that it replaces', async () => {
      const sessions = opened(new GpuSessions({ provider: 'webgpu', threads: 1 }));
      const loaded = await sessions.load(await trace(COUNTER));
      await sessions.write({ [COUNT]: zeros([2]) });
      await sessions.run(loaded, { x: zeros([2, 1]) });
      const first = sessions.resident[COUNT];
      expect(first.location).to.equal('gpu-buffer');
      await sessions.run(loaded, { x: zeros([2, 1]) });
      expect([first.location, sessions.resident[COUNT].location]).to.deep.equal(['none', 'gpu-buffer']);
    });
  }

  if (DEVICES.includes('tensorflow')) {
    it('tensorflow leaks nothing in training', async () => {
      const workspace = opened(await new Device('tensorflow').workspace());
      const held = () => [tf.engine().state.numTensors, tf.findBackend('tensorflow').numDataIds()];
      const [course, before] = [smallCourse(), held()];
      const learner = await learnerOn(workspace, await recipeFor(tinyBackbone(), 'default'), course);
      await takeSteps(learner, course, 1);
      const afterOne = held();
      await takeSteps(learner, course, 2);
      expect(held()).to.deep.equal(afterOne);
      await workspace.close();
      expect(held()).to.deep.equal(before);
    });
  }
});
