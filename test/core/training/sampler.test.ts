import { expect } from 'chai';
import { createRandom } from '../../../core/random.js';
import { Sampler } from '../../../core/training/sampler.js';
import { sampleSettings } from '../../support/plugins.js';

describe('the examples of an update', () => {
  const documents = Array.from({ length: 100 }, (_, number) => ({
    number,
    identifiers: [{ name: number }],
    ofPassage: [[0]],
  }));
  const sampler = new Sampler({
    documents,
    fresh: new Set(documents.slice(0, 2)),
    disturbed: new Set([7]),
    labels: documents.map((owner) => ({ query: 'label', count: 1, owner, passages: [0] })),
    pipeline: { settings: sampleSettings(), sampleQuery: () => 'span' },
    seed: 1,
  });
  const drawn = Array.from({ length: 20_000 }, (_, position) => sampler.at(position, createRandom(position)));
  const shareOf = (test) => drawn.filter(test).length / drawn.length;

  it('are half of the new documents, and so are its labels', () => {
    expect(shareOf(({ owner }) => owner.number < 2)).to.equal(0.5);
    expect(shareOf(({ query }) => query === 'label')).to.be.closeTo(0.15, 1e-3);
    expect(shareOf(({ owner, query }) => owner.number < 2 && query === 'label')).to.be.closeTo(0.075, 1e-3);
  });

  it('come as often as the chances that correct for them say', () => {
    for (const [number, { actual, fair }] of sampler.chances()) {
      expect(shareOf(({ owner }) => owner.number === number)).to.be.closeTo(actual, 2e-4);
      expect(fair).to.be.closeTo(0.01, 1e-9);
    }
  });
});

describe("a passage's queries", () => {
  for (const epochs of [null, 3]) {
    it(`each have a turn of their own, with epochs: ${epochs}`, () => {
      const documents = [{ number: 0, identifiers: [{ name: 0 }], ofPassage: [[0]] }];
      const settings = sampleSettings({ training: { ...sampleSettings().training, epochs } });
      const pipeline = { settings, sampleQuery: ({ turn }) => turn };
      const sampler = new Sampler({
        documents,
        fresh: new Set(documents),
        disturbed: new Set(),
        labels: [],
        pipeline,
        seed: 1,
      });
      const turns = Array.from({ length: 24 }, (_, at) => sampler.at(at, createRandom(at)).query);
      expect(turns.map((turn) => turn - Math.min(...turns))).to.have.members([...turns.keys()]);
    });
  }
});
