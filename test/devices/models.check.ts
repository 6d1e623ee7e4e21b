import { expect } from 'chai';
import { resolveModel } from '../../core/model/hub/index.js';
import { ModelLibrary } from '../../core/model/model-library.js';
import { parametersOf } from '../../core/model/pretrained.js';
import { inferencePrograms, traceInference } from '../../core/model/t5/inference-graphs.js';
import { Weights } from '../../core/model/weights.js';
import { Device } from '../../core/runtime/device.js';
import { QueryScorer } from '../../core/search/query-scorer.js';
import { mergedWeights } from '../../core/training/merged-weights.js';
import { beam } from '../../plugins/decoding/beam.js';
import { hooksOf, recipeFor } from '../support/models.js';
import { expectOperationMatches, OPERATIONS } from '../support/operations.js';
import { expectSameSteps, learnerOn, smallCourse, takeSteps, withMatches } from '../support/small-course.js';
import { tinyBackbone } from '../support/tiny-backbone.js';
import { closingAfterEach, DEVICES } from './support.js';

const course = await withMatches(smallCourse());
const cpu = new Device('cpu');

/** Takes some steps, and returns them with the trained model. */
async function train(device, preset) {
  const recipe = await recipeFor(tinyBackbone({ gated: preset === 'default' }), preset, {
    training: { microBatchTokens: 40 },
  });
  const workspace = await device.workspace();
  try {
    const learner = await learnerOn(workspace, recipe, course);
    const steps = await takeSteps(learner, course, 3);
    const merged = parametersOf(await mergedWeights(recipe, await learner.state(), workspace), preset);
    const edgeVector = (node) => learner.tables.edgeVectors.value(course.trie.node(node).edgeId);
    return { ...recipe, steps, merged, edgeVector: recipe.model.edgeVectors ? edgeVector : undefined };
  } finally {
    await workspace.close();
  }
}

async function rankings(trained, { run, close }) {
  const { trie, batch } = course;
  const match = trained.model.termWeights ? course.match : undefined;
  const ranked = [];
  for (const { query } of batch.slice(0, 2)) {
    const [{ scoreChildren, scoreTokens, normalised }] = await QueryScorer.start(
      { ...trained, run, match },
      trie,
      [query],
    );
    const request = { k: batch.length, aggregate: 'max', candidates: [...batch.keys()], modelWeight: 1 };
    // Wide enough for every identifier, so that none crowds a document out.
    const { decoding } = hooksOf(beam(), { width: 100 });
    ranked.push(await decoding.promise({ trie, scoreChildren, scoreTokens, normalised, ...request }));
  }
  await close();
  return ranked;
}

async function decode(device, trained) {
  const programs = inferencePrograms(trained.config, new Weights(trained.merged, 'float32'), trained.model);
  return rankings(
    trained,
    await device.loadPrograms(
      async () => programs,
      (trace) => trace(),
    ),
  );
}

/** Every document has the same score, so only near ties can change places. */
function expectSameRankings(actual, expected, tolerance) {
  expected.forEach((ranking, query) => {
    expect(ranking).to.have.length(course.batch.length);
    for (const { document, score } of ranking)
      expect(actual[query].find((other) => other.document === document).score).to.be.closeTo(
        score,
        tolerance,
      );
  });
}

const onCpu = {};

for (const device of DEVICES.map((name) => new Device(name))) {
  describe(`on ${device.name}`, () => {
    const opened = closingAfterEach();

    describe('each operation and its gradient', () => {
      let workspace;
      before(async () => (workspace = await device.workspace()));
      after(() => workspace?.close());
      for (const name of Object.keys(OPERATIONS)) {
        it(name, () => expectOperationMatches(workspace, name, { tolerance: 1e-3, shapes: 2 }));
      }
    });

    for (const preset of ['default', 'paper']) {
      it(`the ${preset} preset trains to the CPU's losses, and decodes to its rankings`, async () => {
        const [actual, expected] = [
          await train(device, preset),
          await (onCpu[preset] ??= train(cpu, preset)),
        ];
        expect(expected.steps.at(-1).loss).to.be.below(expected.steps[0].loss);
        expectSameSteps(actual.steps, expected.steps);
        expectSameRankings(await decode(device, actual), await decode(cpu, expected), 0.01);
      });
    }

    it("a checkpoint's int8 graphs rank as they do on the CPU", async () => {
      const trained = await (onCpu.default ??= train(cpu, 'default'));
      const graphs = await traceInference(trained.config, new Weights(trained.merged, 'int8'), trained.model);
      expectSameRankings(
        await rankings(trained, await device.load(graphs)),
        await rankings(trained, await cpu.load(graphs)),
        0.1,
      );
    });

    const libraries = () => [device, cpu].map((on) => opened(new ModelLibrary(resolveModel, on, 'float32')));

    it("embeddings are the CPU's", async () => {
      const embed = async (models) =>
        (await models.embedder('sentence-transformers/all-MiniLM-L6-v2')).embed(['renew a licence', 'tax']);
      const [actual, expected] = await Promise.all(libraries().map(embed));
      expected.forEach((vector, text) =>
        expect(vector.reduce((sum, value, i) => sum + value * actual[text][i], 0)).to.be.closeTo(1, 1e-4),
      );
    });

    it("generated queries are the CPU's", async () => {
      const generate = async (models) =>
        (await models.generator(tinyBackbone())).generateTokens('a passage', {
          samples: 2,
          maxTokens: 4,
          topK: 5,
          seed: 1,
        });
      const [actual, expected] = await Promise.all(libraries().map(generate));
      expect(expected.flat()).to.have.length.above(2);
      expect(actual).to.deep.equal(expected);
    });
  });
}
