import { expect } from 'chai';
import fc from 'fast-check';
import { QueryScorer } from '../../../core/search/query-scorer.js';
import { beam } from '../../../plugins/decoding/beam.js';
import { bestFirst } from '../../../plugins/decoding/best-first.js';
import { hooksOf, loadInference, recipeFor, trieFrom } from '../../support/models.js';
import { HEADS, plainLogProb, prefixInto, vectorByPrefix } from '../../support/plain-scoring.js';
import { randomQuery, randomTries } from '../../support/random-tries.js';
import { tinyBackbone } from '../../support/tiny-backbone.js';

const DOCUMENTS = 14;
const combine = {
  max: (logProbs) => Math.max(...logProbs),
  sum: (logProbs) => Math.log(logProbs.reduce((sum, value) => sum + Math.exp(value), 0)),
};

for (const [name, head] of Object.entries(HEADS)) {
  describe(`decoding under ${name}`, () => {
    let scoring, graphs, vectorOf;
    before(async () => {
      const recipe = await recipeFor(tinyBackbone(), 'default', { model: head });
      graphs = await loadInference(recipe);
      scoring = { ...recipe, run: graphs.run };
      vectorOf = vectorByPrefix(recipe.config.width);
    });
    after(() => graphs.close());

    async function decode(hooks, trie, query, request) {
      const edgeVector = head.edgeVectors ? (node) => vectorOf(prefixInto(trie, node)) : undefined;
      // The second query of a pair, so that packing several into one pass is checked too.
      const scorers = await QueryScorer.start({ ...scoring, edgeVector }, trie, [[7, 8, 1], query]);
      const { scoreChildren, scoreTokens, normalised } = scorers[1];
      return hooks.decoding.promise({ trie, scoreChildren, scoreTokens, normalised, ...request });
    }

    it('equals scoring every identifier, with and without guides, for max and sum', async () => {
      const guides = fc.array(fc.integer({ min: 0, max: 40 }), {
        minLength: DOCUMENTS,
        maxLength: DOCUMENTS,
      });
      const property = fc.asyncProperty(
        randomTries(DOCUMENTS),
        randomQuery,
        guides,
        fc.integer({ min: 1, max: 5 }),
        fc.nat(DOCUMENTS),
        async ({ trie, identifiers }, query, points, k, filteredOut) => {
          const paths = identifiers.map(([, path]) => path);
          const logProbs = new Map();
          for (const [document, path] of identifiers) {
            logProbs.set(document, [
              ...(logProbs.get(document) ?? []),
              await plainLogProb(scoring, query, path, paths, vectorOf),
            ]);
          }
          const candidates = [...logProbs.keys()].filter((document) => document !== filteredOut);
          for (const aggregate of ['max', 'sum']) {
            for (const guideScores of [undefined, Float32Array.from(points, (point) => point / 8)]) {
              const request = { k, aggregate, candidates, guideScores, modelWeight: guideScores ? 0.4 : 1 };
              const scoreOf = (document) =>
                (guideScores?.[document] ?? 0) +
                request.modelWeight * combine[aggregate](logProbs.get(document));
              const best = candidates
                .map(scoreOf)
                .sort((a, b) => b - a)
                .slice(0, k);
              const searches = [hooksOf(bestFirst()), hooksOf(beam(), { width: 100 })];
              // A cap just under the number of candidates makes the search walk the trie.
              if (!guideScores && candidates.length > k + 3)
                searches.push(hooksOf(bestFirst(), { maxCandidates: candidates.length - 1 }));
              for (const hooks of searches) {
                const ranked = await decode(hooks, trie, query, request);
                expect(new Set(ranked.map(({ document }) => document)).size).to.equal(best.length);
                ranked.forEach(({ document, score }, rank) => {
                  expect(score).to.be.closeTo(best[rank], 1e-3);
                  expect(score).to.be.closeTo(scoreOf(document), 1e-3);
                });
              }
            }
          }
        },
      );
      await fc.assert(property, { seed: 5, numRuns: 12, endOnFailure: true });
    });

    it("returns k documents where one document's identifiers fill a beam", async () => {
      const crowd = Array.from({ length: 30 }, (_, index) => [0, [10, 20 + index, 1]]);
      const { trie } = trieFrom([
        ...crowd,
        ...[1, 2, 3, 4].map((document) => [document, [10 + document, 5, 6, 7, 8, 1]]),
      ]);
      const ranked = await decode(hooksOf(bestFirst()), trie, [9, 1], {
        k: 5,
        aggregate: 'max',
        candidates: [0, 1, 2, 3, 4],
        modelWeight: 1,
      });
      expect(ranked.map(({ document }) => document)).to.have.members([0, 1, 2, 3, 4]);
    });
  });
}
