import * as tf from '@tensorflow/tfjs';
import { expect } from 'chai';
import { Device } from '../../../core/runtime/device.js';
import { exp, matMul, sumLast, valueAndGradients } from '../../../core/runtime/ops.js';
import { recognised } from '../../../core/runtime/out-of-memory.js';
import { floatInput } from '../../../core/runtime/program.js';
import { zeros } from '../../../core/runtime/tensors.js';
import { recipeFor } from '../../support/models.js';
import { feedsFor, OPERATIONS, programOf, referenceWorkspace } from '../../support/operations.js';
import { expectSameSteps, learnerOn, smallCourse, takeSteps } from '../../support/small-course.js';
import { tinyBackbone } from '../../support/tiny-backbone.js';

const refusal = () => recognised(new Error('OOM when allocating tensor'));
const failureOf = (promise) =>
  promise.then(
    () => expect.fail('It succeeded.'),
    (error) => error,
  );

describe('running out of device memory', () => {
  const course = smallCourse({ documents: 8 });
  let workspace, recipe, expected;
  before(async () => {
    workspace = await new Device('cpu', 1).workspace();
    recipe = await recipeFor(tinyBackbone(), 'default');
    expected = await takeSteps(await learnerOn(workspace, recipe, course), course, 3);
  });
  after(() => workspace.close());

  /** `check` sees how many examples each micro-batch has, and may throw. */
  function guardedLearner(check) {
    const compile = async (program) => {
      const run = await workspace.compile(program);
      return async (feeds) => {
        if (feeds.targetMask) check(feeds.targetMask.shape[0]);
        return run(feeds);
      };
    };
    return learnerOn({ write: (resident) => workspace.write(resident), compile }, recipe, course);
  }

  it('halves the micro-batch until it fits, keeps that size, and takes the same steps', async () => {
    const sizes = [];
    const learner = await guardedLearner((size) => {
      // The second half fails after the first has added to the gradients.
      if (sizes.push(size) === 3 || size === 8) throw refusal();
    });
    expectSameSteps(await takeSteps(learner, course, 3), expected);
    expect(sizes[0]).to.equal(8);
    expect(Math.max(...sizes.slice(3))).to.be.at.most(3);
  });

  it('stops when one example does not fit, and retries no other failure', async () => {
    let [error, tries] = [new Error('A kernel failed.'), 0];
    const learner = await guardedLearner(() => {
      tries++;
      throw error;
    });
    expect(await failureOf(learner.step(course.batch, 1))).to.equal(error);
    expect(tries).to.equal(1);
    error = refusal();
    expect(await failureOf(learner.step(course.batch, 1))).to.have.property('code', 'OUT_OF_MEMORY');
    expect(tries).to.be.within(4, 7);
  });

  it("recognises ONNX Runtime's own refusal", async () => {
    const run = await workspace.compile({
      inputs: { x: floatInput('rows', 1) },
      run: ({ x }) => ({ y: matMul(x, x, false, true) }),
    });
    // 256 TB, which is more than a process can address.
    expect(await failureOf(run({ x: zeros([2 ** 23, 1]) }))).to.have.property('code', 'OUT_OF_MEMORY');
    expect((await run({ x: zeros([2, 1]) })).y.shape).to.deep.equal([2, 2]);
  });
});

describe('an eager workspace', () => {
  it('holds one copy of a frozen weight, and nothing once closed', async () => {
    const [workspace, before] = [referenceWorkspace(), tf.engine().state.numTensors];
    const run = await workspace.compile(programOf(OPERATIONS.frozenMatMul));
    for (const rows of [2, 3]) {
      await run(feedsFor({ rows, others: 1, picks: 1 }));
      expect(tf.engine().state.numTensors).to.equal(before + 1);
    }
    await workspace.close();
    expect(tf.engine().state.numTensors).to.equal(before);
  });

  it('frees the activations of a gradient that runs out of memory', async () => {
    const before = tf.engine().state.numTensors;
    const failing = ({ x }) => {
      sumLast(exp(x));
      throw new Error('OOM when allocating tensor');
    };
    const run = await referenceWorkspace().compile({
      inputs: { x: floatInput(3) },
      run: (inputs) => valueAndGradients(failing, inputs).gradients,
    });
    expect(await failureOf(run({ x: zeros([3]) }))).to.have.property('code', 'OUT_OF_MEMORY');
    expect(tf.engine().state.numTensors).to.equal(before);
  });
});
