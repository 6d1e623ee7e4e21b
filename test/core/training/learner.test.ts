import { expect } from 'chai';
import fc from 'fast-check';
import { Device } from '../../../core/runtime/device.js';
import { EagerWorkspace } from '../../../core/runtime/eager-workspace.js';
import { integers, stackRows } from '../../../core/runtime/tensors.js';
import { Learner } from '../../../core/training/learner.js';
import { marginal } from '../../../plugins/loss/marginal.js';
import { multiTarget } from '../../../plugins/loss/multi-target.js';
import { hooksOf, loadInference, recipeFor, trieFrom } from '../../support/models.js';
import { HEADS, plainLogProb, prefixInto, vectorByPrefix } from '../../support/plain-scoring.js';
import { randomQuery, randomTries } from '../../support/random-tries.js';
import { learnerOn } from '../../support/small-course.js';
import { tinyBackbone } from '../../support/tiny-backbone.js';

const weighted = hooksOf(multiTarget()).loss.call();

/** Compiles each of a learner's programs once, however many learners use it. */
function reusing(workspace) {
  const compiled = new Map();
  return {
    write: (resident) => workspace.write(resident),
    compile(program) {
      // The two row updates have the same inputs, and these tests read only a first step's loss.
      const key = Object.keys(program.inputs).join();
      if (!compiled.has(key)) compiled.set(key, workspace.compile(program));
      return compiled.get(key);
    },
  };
}

function savedEdgeVectors({ trie, content }, width) {
  const nodes = [...content.nodes.keys()].slice(1);
  const rows = nodes.map((node) =>
    Float32Array.of(...vectorByPrefix(width)(prefixInto(trie, node)), ...new Float32Array(2 * width)),
  );
  return {
    'edgeVectors/ids': integers(nodes.map((node) => trie.node(node).edgeId)),
    'edgeVectors/rows': stackRows(rows, 3 * width),
  };
}

describe('the learner', () => {
  const workspaces = [];
  const opened = (workspace) => workspaces[workspaces.push(workspace) - 1];
  afterEach(() => Promise.all(workspaces.splice(0).map((workspace) => workspace.close())));

  for (const [name, head] of Object.entries(HEADS)) {
    it(`has a packed prefix-tree loss equal to a plain loop over targets, under ${name}`, async () => {
      const recipe = await recipeFor(tinyBackbone(), 'default', {
        model: head,
        training: { microBatchTokens: 150 },
      });
      const { run } = opened(await loadInference(recipe));
      const workspace = reusing(opened(await new Device().workspace()));
      const target = fc.record({
        pick: fc.nat(),
        weight: fc.integer({ min: 1, max: 10 }).map((tenths) => tenths / 10),
      });
      const batches = fc.array(
        fc.record({ query: randomQuery, targets: fc.array(target, { minLength: 1, maxLength: 4 }) }),
        { minLength: 1, maxLength: 16, size: 'max' },
      );

      const property = fc.asyncProperty(randomTries(), batches, async (built, batch) => {
        const { trie, leaves, identifiers } = built;
        const saved = savedEdgeVectors(built, recipe.config.width);
        const learner = await Learner.create({
          recipe,
          trie,
          loss: weighted,
          workspace,
          precision: 'float32',
          seed: 0,
          saved,
        });
        const examples = batch.map(({ query, targets }) => ({
          query,
          targets: targets.map(({ pick, weight }) => ({ leaf: leaves[pick % leaves.length], weight })),
        }));
        const paths = identifiers.map(([, path]) => path);
        let plain = 0;
        for (const { query, targets } of batch) {
          for (const { pick, weight } of targets) {
            plain -=
              weight *
              (await plainLogProb(
                { ...recipe, run },
                query,
                paths[pick % paths.length],
                paths,
                vectorByPrefix(recipe.config.width),
              ));
          }
        }
        expect((await learner.step(examples, 1)).loss).to.be.closeTo(
          plain / batch.length,
          1e-4 * (1 + plain / batch.length),
        );
      });
      await fc.assert(property, { seed: 3, numRuns: 8, endOnFailure: true });
    });
  }

  const { trie, leaves } = trieFrom([
    [0, [10, 11, 1]],
    [0, [10, 12, 13, 1]],
    [1, [11, 1]],
    [2, [12, 10, 1]],
  ]);
  const batch = [
    {
      query: [20, 21, 22, 1],
      targets: [
        { leaf: leaves[0], weight: 0.6 },
        { leaf: leaves[1], weight: 0.4 },
      ],
    },
    { query: [30, 31, 1], targets: [{ leaf: leaves[2], weight: 1 }] },
    { query: [40, 20, 41, 42, 43, 1], targets: [{ leaf: leaves[3], weight: 1 }] },
  ];
  async function fourSteps(recipe, workspace, { loss = weighted, precision = 'float32' } = {}) {
    const learner = await Learner.create({
      recipe,
      trie,
      loss,
      workspace: opened(workspace),
      precision,
      seed: 0,
    });
    const steps = [];
    while (steps.length < 4) steps.push(await learner.step(batch, 0.3));
    expect(steps[3].loss).to.be.below(steps[0].loss);
    return steps;
  }
  function expectSameSteps(actual, expected, tolerance) {
    actual.forEach(({ loss, gradientNorm }, step) => {
      expect(loss / expected[step].loss).to.be.closeTo(1, tolerance);
      expect(gradientNorm / expected[step].gradientNorm).to.be.closeTo(1, tolerance);
    });
  }

  for (const [preset, gated, loss] of [
    ['default', true, hooksOf(marginal()).loss.call()],
    ['paper', false, weighted],
  ]) {
    it(`takes the same steps compiled and eagerly, in the ${preset} preset`, async () => {
      const recipe = await recipeFor(tinyBackbone({ gated }), preset);
      expectSameSteps(
        await fourSteps(recipe, await new Device().workspace(), { loss }),
        await fourSteps(recipe, new EagerWorkspace('cpu'), { loss }),
        2e-3,
      );
    });
  }

  it('takes the same steps whether or not gradients accumulate', async () => {
    const steps = async (microBatchTokens) =>
      fourSteps(
        await recipeFor(tinyBackbone(), 'default', { training: { microBatchTokens } }),
        await new Device().workspace(),
      );
    expectSameSteps(await steps(7), await steps(1000), 2e-3);
  });

  it("estimates a wide node's loss from a sample of its children, and trains only those", async () => {
    const wide = trieFrom(Array.from({ length: 400 }, (_, document) => [document, [10 + document, 1]]));
    const examples = [0, 150, 399].map((at) => ({
      query: [20 + at, 1],
      targets: [{ leaf: wide.leaves[at], weight: 1 }],
    }));
    const workspace = reusing(opened(await new Device().workspace()));
    const stepWith = async (sampledChildren) => {
      const recipe = await recipeFor(tinyBackbone(), 'default', { training: { sampledChildren } });
      const learner = await learnerOn(workspace, recipe, wide);
      const { loss } = await learner.step(examples, 1);
      return { loss, rows: learner.tables.edgeVectors.save().ids.data.length };
    };
    const [whole, sampled] = [await stepWith(400), await stepWith(100)];
    expect([whole.rows, sampled.rows]).to.deep.equal([400, 103]);
    expect(sampled.loss).to.be.closeTo(whole.loss, 0.25);
    expect((await stepWith(397)).loss).to.be.closeTo(whole.loss, 1e-4);
  });

  it('stays near float32 over int8 frozen weights', async () => {
    const recipe = await recipeFor(tinyBackbone(), 'default');
    expectSameSteps(
      await fourSteps(recipe, await new Device().workspace(), { precision: 'int8' }),
      await fourSteps(recipe, await new Device().workspace()),
      0.1,
    );
  });
});
