import { expect } from 'chai';
import fc from 'fast-check';
import { memoryGuideIndex } from '../../../core/plugin-host/conformance-guide-index.js';
import { createRandom } from '../../../core/random.js';
import { segmented, usePlugin } from '../../support/plugins.js';

/** Number 0 is a removed document, so the given ones count from 1. */
async function score(name, documents, query, context) {
  const [{ guide }] = usePlugin('guide', name, {}, context).guides;
  const entries = await guide.index(documents.map((document) => ({ labels: [], ...document })));
  return guide.score(query, memoryGuideIndex([undefined, ...entries]), { useHeldBackLabels: true });
}

function plainBm25(query, texts) {
  const mean = texts.flat().length / texts.length;
  return texts.map((words) =>
    query.reduce((sum, term) => {
      const tf = words.filter((word) => word === term).length;
      const df = texts.filter((other) => other.includes(term)).length;
      const idf = Math.log(1 + (texts.length - df + 0.5) / (df + 0.5));
      return tf ? sum + (idf * tf) / (tf + 1.5 * (0.25 + (0.75 * words.length) / mean)) : sum;
    }, 0),
  );
}

describe('bm25 guide', () => {
  it('is the mean of the formula over documents and over the best passage', async () => {
    const words = fc.array(fc.constantFrom('cat', 'dog', 'owl', 'fox', 'elk'), { maxLength: 5 });
    const source = fc.record({
      title: words,
      label: words,
      heldBack: fc.boolean(),
      passages: fc.array(words, { minLength: 1, maxLength: 3 }),
    });
    const property = fc.asyncProperty(
      fc.array(source, { minLength: 1, maxLength: 5 }),
      words,
      async (sources, query) => {
        const documents = sources.map(({ title, label, heldBack, passages }, i) => ({
          ...segmented(`d${i}`, title.join(' '), ...passages.map((passage) => passage.join(' '))),
          labels: [{ query: label.join(' '), heldBack }],
        }));
        const scores = await score('bm25', documents, query.join(' '));
        const whole = plainBm25(
          query,
          sources.map(({ title, label, passages }) => [title, label, ...passages].flat()),
        );
        const parts = plainBm25(
          query,
          sources.flatMap(({ title, passages }) => passages.map((passage) => [...title, ...passage])),
        );
        expect(scores.documents[0]).to.equal(0);
        sources.forEach(({ passages }, i) => {
          const own = parts.splice(0, passages.length);
          own.forEach((expected, p) => expect(scores.passages(i + 1)[p]).to.be.closeTo(expected, 1e-5));
          expect(scores.documents[i + 1]).to.be.closeTo((whole[i] + Math.max(...own)) / 2, 1e-5);
        });
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });

  const findable = {
    renewing: 'Renew your licence.',
    cafe: 'Le Café est fermé.',
    STRASSE: 'Die Straße ist lang.',
    ｗｉｆｉ: 'The WiFi’s down.',
    ΟΔΟΣ: 'Μια οδος.',
    москва: 'Это Москва.',
    東京: '私は東京都に住んでいます。',
    猫: '我的猫很可爱。',
    データ: 'データベースを使う',
    서울: '서울은 크다',
    ภาษา: 'ฉันเรียนภาษาทุกวัน',
    हिन्दी: 'यह हिन्दी है।',
    iphone: '新しいiPhoneを買った',
    'constructor.*(': 'A constructor runs first.',
  };
  for (const [query, text] of Object.entries(findable)) {
    it(`finds only "${text}" for "${query}"`, async () => {
      const texts = Object.values(findable);
      const { documents } = await score(
        'bm25',
        texts.map((other) => segmented(other, '', other)),
        query,
      );
      expect(texts.filter((_, i) => documents[i + 1] > 0)).to.eql([text]);
    });
  }
});

describe('dense guide', () => {
  it("gives the best passage's cosine within int8 error", async () => {
    const dimensions = 383;
    const vectorOf = (text) => {
      const random = createRandom(Number(text));
      const vector = Float32Array.from({ length: dimensions }, () => random() - 0.4);
      const norm = Math.hypot(...vector);
      return vector.map((value) => value / norm);
    };
    const cosine = (text) => vectorOf(text).reduce((sum, value, i) => sum + value * vectorOf('2')[i], 0);
    const models = { embedder: async () => ({ dimensions, embed: async (texts) => texts.map(vectorOf) }) };
    const scores = await score('dense', [segmented('a', '', '1', '2', '3'), segmented('b', '', '4')], '2', {
      models,
    });
    [0, 1, cosine('4')].forEach((expected, d) => expect(scores.documents[d]).to.be.closeTo(expected, 1e-3));
    ['1', '2', '3'].forEach((text, p) => expect(scores.passages(1)[p]).to.be.closeTo(cosine(text), 1e-3));
  });
});
