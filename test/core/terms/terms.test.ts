import { expect } from 'chai';
import fc from 'fast-check';
import { parametersOf } from '../../../core/model/pretrained.js';
import { TERM_HEAD } from '../../../core/model/t5/term-weights.js';
import { createRandom } from '../../../core/random.js';
import { Device } from '../../../core/runtime/device.js';
import { zeros } from '../../../core/runtime/tensors.js';
import { edgeLogProbs } from '../../../core/search/leaf-paths.js';
import { QueryScorer } from '../../../core/search/query-scorer.js';
import { buildTermTable } from '../../../core/terms/build-table.js';
import { TermMatcher } from '../../../core/terms/matcher.js';
import { wordsIn, writeTermTable } from '../../../core/terms/table-file.js';
import { termsOf, TermTable } from '../../../core/terms/term-table.js';
import { Store } from '../../../storage/index.js';
import { useTemporaryFolder } from '../../support/indexing.js';
import { loadInference, recipeFor, trieFrom } from '../../support/models.js';
import { randomTries } from '../../support/random-tries.js';
import { learnerOn, termTableOf } from '../../support/small-course.js';
import { tinyBackbone } from '../../support/tiny-backbone.js';

const DOCUMENTS = 8;
const tokens = (most) => fc.array(fc.integer({ min: 20, max: 32 }), { minLength: 1, maxLength: most });
const corpora = fc.array(tokens(20), { minLength: DOCUMENTS, maxLength: DOCUMENTS });
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Each document's match at the starting term weights, from the definition. */
function plainMatches(texts, query, buckets) {
  const terms = texts.map((text) => [...termsOf(text, buckets)]);
  const meanLength = sum(texts.map(({ length }) => length)) / texts.length;
  return terms.map((own, document) =>
    sum(
      Array.from(termsOf(query, buckets), (term, at) => {
        const count = own.filter((other) => other === term).length;
        const rarity = Math.log(
          (texts.length + 1) / (terms.filter((list) => list.includes(term)).length + 0.5),
        );
        const weight =
          (rarity * count) / (count + 1.2 * (0.25 + (0.75 * texts[document].length) / meanLength));
        return ((at % 2 === 0 ? 1.8 : 0.9) * Math.ceil(16 * weight - 1e-6)) / 16;
      }),
    ),
  );
}

describe('term weights', () => {
  let recipe, aided, unaided, workspace;
  before(async () => {
    recipe = await recipeFor(tinyBackbone(), 'default', { model: { edgeVectors: false } });
    const pretrained = { ...recipe.pretrained, [TERM_HEAD]: zeros([recipe.config.width, 2]) };
    aided = await loadInference({ ...recipe, parameters: parametersOf(pretrained, 'tiny') });
    unaided = await loadInference({ ...recipe, model: { ...recipe.model, termWeights: false } });
    workspace = await new Device().workspace();
  });
  after(() => Promise.all([aided, unaided, workspace].map((opened) => opened.close())));

  // The second of two, so that its place among the encoder's tokens is checked too.
  const scorerOf = async ({ run }, trie, query, terms?) =>
    (
      await QueryScorer.start({ ...recipe, run, match: terms && ((tokens) => terms.match(tokens)) }, trie, [
        [7, 8, 1],
        query,
      ])
    )[1];

  it("raise each edge's logit by how well the documents below it match", async () => {
    const property = fc.asyncProperty(
      randomTries(DOCUMENTS),
      corpora,
      tokens(6),
      async (built, texts, words) => {
        const { trie, content } = built;
        const table = await termTableOf(texts, content);
        const matches = plainMatches(texts, words, table.buckets);
        const routesBelow = (node) =>
          trie.node(node).document ?? trie.node(node).edges.flatMap((edge) => routesBelow(edge.node));
        const routes = trie.node(0).edges.flatMap(({ node }) => routesBelow(node));
        const shareOf = (document) => 1 / routes.filter((other) => other === document).length;
        const bonusOf = ({ node }) => {
          const below = [routesBelow(node)].flat();
          const gains = below.map((document) =>
            matches[document] > 0 ? shareOf(document) * Math.exp(matches[document]) : 0,
          );
          return Math.log(1 + sum(gains) / sum(below.map(shareOf)));
        };

        const nodes = [...content.nodes.keys()].filter((node) => trie.node(node).edges.length > 0);
        const query = [...words, 1];
        const actual = await (
          await scorerOf(aided, trie, query, new TermMatcher(table))
        ).scoreChildren(nodes);
        const plain = await (await scorerOf(unaided, trie, query)).scoreChildren(nodes);
        nodes.forEach((node, at) => {
          const { edges, document } = trie.node(node);
          const logits = edges.map(
            (edge, branch) => plain[at][branch] + (document === undefined ? bonusOf(edge) : 0),
          );
          const total = Math.log(sum(logits.map(Math.exp)));
          logits.forEach((logit, branch) => expect(actual[at][branch]).to.be.closeTo(logit - total, 2e-3));
        });
      },
    );
    await fc.assert(property, { seed: 2, numRuns: 25, endOnFailure: true });
  });

  it('give a packed training batch the probabilities that search gives, and are trained', async () => {
    const [texts] = fc.sample(corpora, { seed: 1, numRuns: 1 });
    const built = trieFrom(texts.map((_, document) => [document, [10 + (document >> 1), 10 + document, 1]]));
    const terms = new TermMatcher(await termTableOf(texts, built.content));
    const batch = fc.sample(tokens(12), { seed: 1, numRuns: 30 }).map((words, at) => {
      const query = [...words, 1];
      return {
        query,
        matches: terms.match(query),
        targets: [{ leaf: built.leaves[at % DOCUMENTS], weight: 1 }],
      };
    });
    let expected = 0;
    for (const { query, targets } of batch) {
      const scorer = await scorerOf(aided, built.trie, query, terms);
      expected -=
        sum((await edgeLogProbs({ trie: built.trie, scorer }, [targets[0].leaf]))[0]) / batch.length;
    }
    const learner = await learnerOn(workspace, recipe, built);
    expect((await learner.step(batch, 1)).loss).to.be.closeTo(expected, 1e-3);
    expect((await learner.state())[`weight/${TERM_HEAD}`].data.some((value) => value !== 0)).to.equal(true);
  });
});

describe('a term table', () => {
  const at = useTemporaryFolder();
  const random = createRandom(3);
  const texts = Array.from({ length: 3000 }, (_, document) => [
    ...Array.from({ length: 20 }, () => 20 + Math.floor(random() * 30)),
    1000 + document,
  ]);
  const { content } = trieFrom(texts.map((_, document) => [document, [10 + document, 1]]));
  let words;
  before(
    async () =>
      (words = await buildTermTable(
        [...texts.keys()],
        texts.map((text) => [Uint32Array.from(text)]),
        content,
      )),
  );

  it('bounds the lists of common terms, and leads to the document that has a rare one', () => {
    const table = TermTable.of(words);
    expect(table.postings(termsOf([20], table.buckets)[0])).to.have.length(1024);
    const matcher = new TermMatcher(table);
    for (const document of [0, 1234, 2999]) {
      const branch = content.nodes[content.leaves[document][0]].branch;
      const { leads } = matcher.match([...texts[document].slice(-3), 1]);
      expect(leads.get(0).get(branch)).to.deep.equal([{ candidate: 0, logShare: 0 }]);
    }
  });

  it('passes over removed documents, however many match better', () => {
    const { leads } = new TermMatcher(TermTable.of(words)).match(
      [...texts.slice(0, 60).flatMap((text) => text.slice(-2)), 1100, 1],
      (document) => document === 100,
    );
    expect([...leads.get(0).keys()]).to.deep.equal([content.nodes[content.leaves[100][0]].branch]);
  });

  it('reads back any range from its file', async () => {
    const { files } = new Store(at('index'));
    const rows = files.openRows(await writeTermTable(files, words));
    const range = fc.tuple(fc.nat(words.length), fc.nat(2000));
    fc.assert(
      fc.property(range, ([start, length]) => {
        const end = Math.min(words.length, start + length);
        expect(wordsIn(rows.read)(start, end)).to.deep.equal(words.subarray(start, end));
      }),
      { seed: 1, examples: [[[words.length - 700, 700]]] },
    );
    rows.close();
  });
});
