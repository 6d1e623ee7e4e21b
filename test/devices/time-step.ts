// Times training steps of the paper preset at batch 256. Arguments: DEVICE [BACKBONE]
import { Device } from '../../core/runtime/device.js';
import { recipeFor } from '../support/models.js';
import { learnerOn, smallCourse, takeSteps } from '../support/small-course.js';

const [name, backbone = 'google-t5/t5-base'] = process.argv.slice(2);
const [BATCH, STEPS] = [256, 5];
const course = smallCourse({ documents: BATCH, queryTokens: 16, identifierTokens: 16 });
const recipe = await recipeFor(backbone, 'paper');

// The preset's own micro-batch, then the whole batch, which shrinks by itself if it does not fit.
for (const microBatchTokens of [recipe.training.microBatchTokens, 16_384]) {
  const workspace = await new Device(name).workspace();
  const learner = await learnerOn(
    workspace,
    { ...recipe, training: { ...recipe.training, microBatchTokens } },
    course,
  );
  await takeSteps(learner, course, 1);
  const started = performance.now();
  await takeSteps(learner, course, STEPS);
  const seconds = (performance.now() - started) / 1000 / STEPS;
  console.log(
    `${backbone} on ${name}, batch ${BATCH}, micro-batches of up to ${microBatchTokens} tokens: ` +
      `${seconds.toFixed(2)} s a step, ${(BATCH / seconds).toFixed(0)} examples a second`,
  );
  await workspace.close();
}
