import { expect } from 'chai';
import { segmented, usePlugin } from '../../support/plugins.js';

const bees = segmented('bees', 'Keeping bees', ['Hives', 'A hive needs sun.'], ['', 'Harvest late.']);
const identify = (name, document, options) => usePlugin('identifier', name, options).identify(document);
const spelled = (identifiers) =>
  identifiers.map(([parts]) => parts.map((part) => part.text ?? part.tokens).join(' > '));

describe('identifier plugins', () => {
  it("builds the paper's title identifiers", async () => {
    expect(spelled(await identify('tc-id', bees))).to.eql([
      'Keeping bees > Hives',
      'Keeping bees > Harvest late.',
    ]);
    expect(spelled(await identify('tc-id-reversed', bees))[0]).to.equal('Hives > Keeping bees');
    expect(spelled(await identify('pt-id', bees))).to.eql(['Hives', 'Harvest late.']);
    const title = { text: 'Keeping bees', maxTokens: 12, namesDocument: true };
    expect(await identify('single-id', bees)).to.eql([[[title]], [[title]]]);
    expect((await identify('tc-id', bees))[1][0][0]).to.eql(title);
  });

  it('names an untitled document by how it begins, or by its id', async () => {
    expect(spelled(await identify('single-id', { ...bees, title: ' ' }))[1]).to.equal('Hives');
    expect(spelled(await identify('single-id', segmented('blank', '', '')))).to.eql(['blank']);
  });

  it("keeps a passage's random number when another is inserted before it", async () => {
    const before = spelled(await identify('rnid', bees));
    const after = spelled(
      await identify('rnid', { ...bees, passages: [{ title: '', text: 'New.' }, ...bees.passages] }),
    );
    expect(after.slice(1)).to.eql(before);
    expect(before.join(' ')).to.match(/^\d{8} \d{8}$/);
    expect(spelled(await identify('rnid', bees, { seed: 1 }))).not.to.include(before[0]);
  });

  it('picks the terms that set a passage apart, from a bounded state', async () => {
    const corpus = Array.from({ length: 60 }, (_, i) =>
      segmented(`d${i}`, '', `Office hours notice item${i} word${i}.`),
    );
    const pipeline = usePlugin('identifier', 'keywords', { count: 2, vocabulary: 3 });
    const state = await pipeline.fitIdentifiers(corpus);
    expect(state).to.eql({
      passages: 60,
      terms: [
        ['hour', 60],
        ['notic', 60],
        ['offic', 60],
      ],
    });
    const added = segmented('new', '', 'Office notice, office hours: parking permits. A permit is free.');
    expect(spelled(await pipeline.identify(added, state))).to.eql(['permits parking']);
  });

  describe('semantic', () => {
    const topics = ['honey hive queen swarm wax', 'tide wave harbour boat anchor'];
    const corpus = Array.from({ length: 40 }, (_, i) => segmented(`d${i}`, '', `${topics[i % 2]} extra${i}`));
    const pipeline = usePlugin('identifier', 'semantic', { branches: 2, leafSize: 8 });
    const code = async (document, state) => (await pipeline.identify(document, state))[0][0][0].tokens;

    it('separates topics at the first level, and puts a new document with its like', async () => {
      const state = await pipeline.fitIdentifiers(corpus);
      const codes = await Promise.all(corpus.map((document) => code(document, state)));
      expect(codes[0][0]).not.to.equal(codes[1][0]);
      codes.forEach((tokens, i) => expect([tokens[0], tokens.length > 1]).to.eql([codes[i % 2][0], true]));
      expect((await code(segmented('new', '', 'boat in the harbour'), state))[0]).to.equal(codes[1][0]);
      expect(await pipeline.fitIdentifiers(corpus.toReversed())).to.eql(state);
    });

    it('copes with equal passages and with an empty corpus', async () => {
      const equal = corpus.map(({ id }) => segmented(id, '', 'same'));
      for (const fitted of [equal, []])
        expect(await code(equal[0], await pipeline.fitIdentifiers(fitted))).to.eql([3]);
    });
  });
});
