import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { resolveModel } from '../../../core/model/hub/index.js';
import { ModelLibrary } from '../../../core/model/model-library.js';
import { T5Generator } from '../../../core/model/t5/generator.js';
import { generationPrograms } from '../../../core/model/t5/inference-graphs.js';
import { Weights } from '../../../core/model/weights.js';
import { Device } from '../../../core/runtime/device.js';
import { trace } from '../../../core/runtime/tracing/trace.js';
import { T5Session } from '../../../core/model/t5/session.js';
import { rowOf } from '../../../core/runtime/tensors.js';
import { Learner } from '../../../core/training/learner.js';
import { multiTarget } from '../../../plugins/loss/multi-target.js';
import { hooksOf, loadInference, recipeFor, trieFrom } from '../../support/models.js';

const reference = JSON.parse(
  readFileSync(new URL('../../fixtures/pytorch-reference.json', import.meta.url), 'utf8'),
);

// T5-base is a 900 MB download, so it runs only with PDMR_TEST_BACKBONES=google-t5/t5-base.
const BACKBONES = process.env.PDMR_TEST_BACKBONES?.split(',') ?? [
  'google-t5/t5-small',
  'google/flan-t5-small',
];

function expectClose(actual, expected, tolerance) {
  expect(actual.flat(2)).to.have.length(expected.flat(2).length);
  actual.flat(2).forEach((value, index) => expect(value).to.be.closeTo(expected.flat(2)[index], tolerance));
}

describe('parity with PyTorch', function () {
  this.timeout(600_000);

  for (const backbone of BACKBONES) {
    describe(backbone, () => {
      const expected = reference.models[backbone];
      let recipe, graphs;
      before(async () => {
        recipe = await recipeFor(backbone, 'paper');
        graphs = await loadInference(recipe);
      });
      after(async () => {
        await graphs.close();
        recipe = undefined;
      });

      it('tokenises exactly', async () => {
        const encode = async (texts) =>
          (await recipe.tokenizer.encode(texts, 64)).map((tokens) => [...tokens, 1]);
        expect(await encode(reference.queries)).to.deep.equal(expected.queryTokens);
        expect(await encode(reference.identifiers)).to.deep.equal(expected.identifierTokens);
      });

      it('gives every token its log-probability, through one prefix tree', async () => {
        for (const [index, query] of expected.queryTokens.entries()) {
          const session = await T5Session.start(recipe.config, graphs.run, query);
          const steps = expected.identifierTokens.flatMap((tokens) =>
            tokens.map((_, at) => session.tree.extend(0, tokens.slice(0, at))),
          );
          const logProbs = await session.logProbs(steps);
          const actual = expected.identifierTokens.flat().map((token, row) => rowOf(logProbs, row)[token]);
          expectClose(actual, expected.tokenLogProbs[index], 2e-4);
        }
      });

      it('decodes greedily to the same tokens', async () => {
        const programs = generationPrograms(recipe.config, new Weights(recipe.parameters, 'float32'));
        const device = new Device('cpu');
        const { run, close } = await device.load({ head: await trace(programs.head) });
        const generator = new T5Generator(recipe.config, recipe.tokenizer, { ...graphs.run, ...run });
        for (const [index, query] of reference.queries.entries()) {
          const [tokens] = await generator.generateTokens(query, {
            samples: 1,
            maxTokens: 12,
            topK: 1,
            seed: 0,
          });
          expect(tokens).to.deep.equal(expected.greedy[index]);
        }
        await close();
      });

      it('takes four Adafactor steps with the same losses and gradient norms', async () => {
        const { trie, leaves } = trieFrom(expected.identifierTokens.slice(0, 3).map((tokens) => [0, tokens]));
        const loss = hooksOf(multiTarget()).loss.call();
        const targets = loss
          .prepare({ identifierCount: 3, primary: 0 })
          .map(({ identifier, weight }) => ({ leaf: leaves[identifier], weight }));
        const workspace = await new Device().workspace();
        try {
          const learner = await Learner.create({
            recipe,
            trie,
            loss,
            workspace,
            precision: 'float32',
            seed: 0,
          });
          for (const step of expected.trainingSteps) {
            const actual = await learner.step([{ query: expected.queryTokens[0], targets }], 1);
            expect(actual.loss / step.loss).to.be.closeTo(1, 2e-4);
            expect(actual.gradientNorm / step.gradientNorm).to.be.closeTo(1, 5e-4);
          }
        } finally {
          await workspace.close();
        }
      });
    });
  }

  it('samples the same text for a prompt alone and among others', async () => {
    const models = new ModelLibrary(resolveModel, new Device());
    const generator = await models.generator('google/flan-t5-small');
    const prompts = [...reference.passages, ...reference.queries, reference.passages.join(' ').repeat(3)];
    const sample = (text, seed) =>
      generator.generate(`Write a question about this: ${text}`, {
        samples: 2 + (seed % 2),
        topK: 10,
        maxTokens: 12,
        seed,
      });
    const together = await Promise.all(prompts.map(sample));
    for (const [seed, prompt] of prompts.entries())
      expect(await sample(prompt, seed)).to.deep.equal(together[seed]);
    expect(new Set(together.flat()).size).to.be.above(prompts.length);
    await models.close();
  });

  for (const [precision, cosineError, logitError] of [
    ['float32', 1e-5, 1e-4],
    ['int8', 0.02, 0.4],
  ]) {
    describe(`BERT in ${precision}`, () => {
      const models = new ModelLibrary(resolveModel, new Device(), precision);
      after(() => models.close());

      it('embeds to the same cosines', async () => {
        const name = 'sentence-transformers/all-MiniLM-L6-v2';
        const embedder = await models.embedder(name);
        const [queries, passages] = [
          await embedder.embed(reference.queries),
          await embedder.embed(reference.passages),
        ];
        const cosines = queries.map((query) =>
          passages.map((passage) => query.reduce((sum, value, i) => sum + value * passage[i], 0)),
        );
        expectClose(cosines, reference.models[name].cosines, cosineError);
      });

      it('gives the same cross-encoder logits', async () => {
        const name = 'cross-encoder/ms-marco-MiniLM-L6-v2';
        const pairs = reference.queries.flatMap((query) =>
          reference.passages.map((passage) => [query, passage]),
        );
        expectClose(
          await (await models.crossEncoder(name)).score(pairs),
          reference.models[name].logits,
          logitError,
        );
      });
    });
  }
});
