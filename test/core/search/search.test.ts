import { expect } from 'chai';
import { fitWeights } from '../../../core/search/fit-weights.js';
import { createRandom } from '../../../core/random.js';
import { failureOf, libraryFixture, TOPICS } from '../../support/library.js';

const RANKINGS = ['model', 'guides', 'both'];
const idsOf = ({ results }) => results.map(({ id }) => id);

describe('search through the library', () => {
  const { indexed } = libraryFixture();
  let engine;
  before(async () => {
    engine = await indexed();
    await engine.train({ steps: 20 });
  });

  it('returns k distinct documents under every ranking, and k that match under a filter', async () => {
    for (const ranking of RANKINGS) {
      expect(new Set(idsOf(await engine.search('dough', { ranking, k: 4 }))).size).to.equal(4);
      for (const decoding of ['best-first', 'beam']) {
        const filtered = await engine.search('dough', { ranking, decoding, k: 2, filter: { shelf: 'odd' } });
        expect(idsOf(filtered)).to.have.members(['bikes', 'taxes']);
      }
    }
  });

  it('explains a score by parts that add up to it', async () => {
    for (const { score, explanation } of (await engine.search('oil the chain', { explain: true })).results) {
      const { guides, model } = explanation;
      expect(guides[0].weight * guides[0].score + model.weight * model.logProb).to.be.closeTo(score, 1e-5);
      expect(model.path.reduce((sum, { probability }) => sum + Math.log(probability), 0)).to.be.closeTo(
        model.logProb,
        1e-4,
      );
    }
  });

  it('answers many queries as it answers each', async () => {
    const queries = TOPICS.flatMap(({ text }) => text.split('. '));
    const together = await engine.searchMany(queries, { ranking: 'model' });
    for (const [index, query] of queries.entries()) {
      const alone = new Map(
        (await engine.search(query, { ranking: 'model' })).results.map(({ id, score }) => [id, score]),
      );
      for (const { id, score } of together[index].results) expect(score).to.be.closeTo(alone.get(id), 0.1);
    }
  });

  it('marks a query that nothing matches as weak', async () => {
    expect((await engine.search('zzzz qqqq')).weak).to.equal(true);
    expect((await engine.search('yeast')).weak).to.equal(false);
  });

  it('reports three rankings, for seen and unseen queries', async () => {
    await engine.addLabels([{ query: 'sourdough', document: 'bread' }]);
    const judged = TOPICS.map(({ id, text }) => ({ id, text, grades: new Map([[id, 1]]) }));
    const evaluation = await engine.evaluate(judged);
    expect(evaluation).to.have.keys(RANKINGS);
    expect(evaluation.guides.all).to.include({ queries: 5, 'MRR@10': 1 });
    expect([evaluation.both.seen.queries, evaluation.both.unseen.queries]).to.deep.equal([1, 4]);
    const elsewhere = [{ id: 'q', text: 'q', grades: new Map([['absent', 1]]) }];
    expect(await failureOf(engine.evaluate(elsewhere))).to.include({ code: 'BAD_INPUT' });
  });

  it('finds new and edited documents before training, and never a removed one', async () => {
    await engine.add([
      { id: 'kites', title: 'Kites', text: 'A kite needs steady wind.' },
      { id: 'roses', title: 'Tulips', text: 'Plant tulip bulbs in autumn.' },
    ]);
    await engine.remove(['bread']);
    expect(idsOf(await engine.search('steady wind'))[0]).to.equal('kites');
    expect(idsOf(await engine.search('tulip bulbs'))[0]).to.equal('roses');
    for (const ranking of RANKINGS) {
      for (const decoding of ['best-first', 'beam']) {
        const found = idsOf(await engine.search('knead the dough', { ranking, decoding }));
        expect(found).to.have.members(['bikes', 'stars', 'taxes', 'roses', 'kites']);
      }
    }
    const explained = JSON.stringify(await engine.search('knead the dough', { explain: true }));
    expect(explained)
      .to.match(/"alternatives":\[\{/)
      .and.not.match(/Baking|Pruning/);
  });

  it('refuses calls once it is closed', async () => {
    await engine.close();
    expect(await failureOf(engine.search('wind'))).to.include({ code: 'CLOSED' });
  });
});

describe('fitting weights', () => {
  const priors = [
    { weight: 1, spread: 0.4 },
    { weight: 0.1, spread: 1.2 },
  ];
  function ratioFrom(count, signal) {
    const random = createRandom(2);
    const relevant = Array.from({ length: 10 }, (_, index) => index === 0);
    const observation = () => ({
      relevant,
      features: relevant.map((right) => [3 * random() + +right, 3 * random() + signal * right]),
    });
    const [guide, model] = fitWeights(Array.from({ length: count }, observation), priors);
    return model / guide;
  }

  it('moves from the defaults only as far as the evidence goes', () => {
    expect(ratioFrom(0, 1)).to.be.closeTo(0.1, 1e-9);
    expect(ratioFrom(2, 1)).to.be.below(0.3);
    expect(ratioFrom(300, 1)).to.be.within(0.7, 1.3);
    expect(ratioFrom(300, 0)).to.be.below(0.1);
  });
});
