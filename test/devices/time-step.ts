// Times training steps of the paper preset at batch 256, beside PyTorch. Arguments: DEVICE [BACKBONE]
import { availableParallelism } from 'node:os';
import { resolveModel } from '../../core/model/hub/index.js';
import { Device } from '../../core/runtime/device.js';
import { tokensTo } from '../../core/trie/trie.js';
import { Workload } from '../bench/speed/workload.js';
import { jsonLines } from '../support/cli.js';
import { recipeFor } from '../support/models.js';
import { learnerOn, smallCourse, takeSteps } from '../support/small-course.js';

const [name, backbone = 'google-t5/t5-base'] = process.argv.slice(2);
const [BATCH, STEPS] = [256, 5];
const course = smallCourse({ documents: BATCH, queryTokens: 16, identifierTokens: 16 });
const recipe = await recipeFor(backbone, 'paper');

async function ours(microBatchTokens) {
  const workspace = await new Device(name).workspace();
  const learner = await learnerOn(
    workspace,
    { ...recipe, training: { ...recipe.training, microBatchTokens } },
    course,
  );
  await takeSteps(learner, course, 1);
  const started = performance.now();
  await takeSteps(learner, course, STEPS);
  const perSecond = (1000 * STEPS * BATCH) / (performance.now() - started);
  await workspace.close();
  return perSecond;
}

async function pytorch(microBatchTokens) {
  const load = new Workload('', {
    python: process.env.PYTHON ?? 'python3',
    dtype: 'auto',
    threads: availableParallelism(),
  });
  const examples = course.batch.map(({ query, targets }) => ({
    tokens: query,
    targets: targets.map(({ leaf, weight }) => ({ tokens: tokensTo(course.trie, leaf), weight })),
  }));
  return load.peer('transformers_train', {
    device: name === 'cpu' ? 'cpu' : 'cuda',
    model: (await resolveModel(backbone)).folder,
    examples: load.newFile('examples.jsonl', jsonLines(examples)),
    outputScale: recipe.config.tied ? recipe.config.width ** -0.5 : 1,
    training: recipe.training,
    microBatchTokens,
    steps: STEPS,
  });
}

// The preset's own micro-batch, then the whole batch, which here shrinks by itself if it does not fit.
for (const tokens of [recipe.training.microBatchTokens, 16_384]) {
  const own = await ours(tokens);
  console.log(
    `${backbone} on ${name}, micro-batches of ${tokens} tokens: ${own.toFixed(0)} examples a second`,
  );
  const { perSecond, setting } = await pytorch(tokens);
  console.log(
    `PyTorch in ${setting}: ${perSecond.toFixed(0)} a second, a ratio of ${(own / perSecond).toFixed(2)}`,
  );
}
