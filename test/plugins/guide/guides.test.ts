import { expect } from 'chai';
import fc from 'fast-check';
import { memoryGuideIndex } from '../../../core/plugin-host/conformance-guide-index.js';
import { ModelLibrary } from '../../../core/model/model-library.js';
import { Device } from '../../../core/runtime/device.js';
import { createRandom } from '../../../core/random.js';
import { segmented, usePlugin } from '../../support/plugins.js';

/** Number 0 is a removed document, so the given ones count from 1. */
async function score(name, documents, query, context?, useHeldBackLabels = true) {
  const [{ guide }] = usePlugin('guide', name, {}, context).guides;
  const entries = await guide.index(documents.map((document) => ({ labels: [], ...document })));
  return guide.score(query, memoryGuideIndex([undefined, ...entries]), { useHeldBackLabels });
}

function plainBm25(query, texts, lengths = texts.map(({ length }) => length)) {
  const mean = lengths.reduce((sum, length) => sum + length) / texts.length;
  return texts.map((words, at) =>
    query.reduce((sum, term) => {
      const tf = words.filter((word) => word === term).length;
      const df = texts.filter((other) => other.includes(term)).length;
      const idf = Math.log(1 + (texts.length - df + 0.5) / (df + 0.5));
      return tf ? sum + (idf * tf) / (tf + 1.5 * (0.25 + (0.75 * lengths[at]) / mean)) : sum;
    }, 0),
  );
}

describe('bm25 guide', () => {
  it('is the mean of the formula over documents and over the best passage, with its phrases', async () => {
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
        const pairs = (list) => list.slice(1).map((word, i) => `${list[i]} ${word}`);
        plainBm25(
          pairs(query),
          sources.flatMap(({ title, passages }) =>
            passages.map((passage) => [...pairs(title), ...pairs(passage)]),
          ),
          sources.flatMap(({ title, passages }) => passages.map((passage) => title.length + passage.length)),
        ).forEach((phrases, p) => (parts[p] += 0.8 * phrases));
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

  it('finds a phrase across pronouns, and still finds a query of nothing else', async () => {
    const documents = ['Licence? You renew it.', 'Renew your licence.', 'The Who'].map((text) =>
      segmented(text, '', text),
    );
    const [, apart, together] = (await score('bm25', documents, 'renew my licence')).documents;
    expect(together).to.be.above(apart);
    expect([...(await score('bm25', documents, 'who')).documents].map(Boolean)).to.eql([
      false,
      false,
      false,
      true,
    ]);
  });

  const inflected = {
    Haus: 'In den alten Häusern der Stadt wohnen heute viele junge Familien mit ihren Kindern.',
    canción: 'Durante toda la noche los vecinos cantaron las canciones que aprendieron de sus abuelos.',
    nationaux: 'Le parc national protège depuis longtemps les forêts et les rivières de toute la région.',
    книга: 'Весь стол в его кабинете был завален старыми книгами, письмами и газетами за прошлый год.',
    ученици: 'Всички ученици от нашето училище получиха червен бележник, който трябва да върнат в петък.',
    talo: 'Me asumme nykyään suuressa talossa, joka sijaitsee aivan järven rannalla lähellä kaupunkia.',
    informação: 'Todas as informações sobre os horários dos comboios estão disponíveis na estação central.',
    crash:
      'Release notes\n- Fixed crashing uploads\n- Added dark mode\n- Removed legacy sync\n- Updated translations',
    walking: 'In the evening the two of them walked to the end of the pier and looked at the boats.',
  };
  it('stems each document in its own language', async () => {
    const texts = Object.values(inflected);
    for (const [query, text] of Object.entries(inflected)) {
      const { documents } = await score(
        'bm25',
        texts.map((other) => segmented(other, '', other)),
        query,
      );
      expect(
        texts.filter((_, i) => documents[i + 1] > 0),
        query,
      ).to.eql([text]);
    }
  });

  it('counts a word once though it has a stem in two languages, and finds it without its accents', async () => {
    const documents = [segmented('a', '', inflected.informação)];
    const scoreOf = async (query) => (await score('bm25', documents, query)).documents[1];
    expect(await scoreOf('informações'))
      .to.be.above(0)
      .and.equal(await scoreOf('sobre'));
    expect(await scoreOf('informacoes')).to.equal(await scoreOf('sobre'));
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

describe('guides that embed', () => {
  const dimensions = 383;
  const vectorOf = (text) => {
    const random = createRandom(Number(text));
    const vector = Float32Array.from({ length: dimensions }, () => random() - 0.4);
    const norm = Math.hypot(...vector);
    return vector.map((value) => value / norm);
  };
  const cosine = (text) => vectorOf(text).reduce((sum, value, i) => sum + value * vectorOf('2')[i], 0);
  const library = new ModelLibrary(undefined, new Device('cpu', 1));
  const models = {
    embedder: async () => ({ dimensions, embed: async (texts) => texts.map(vectorOf) }),
    dotProducts: (blocks, vector) => library.dotProducts(blocks, vector),
  };
  const expectScores = (actual, expected) =>
    expected.forEach((value, i) => expect(actual[i]).to.be.closeTo(value, 1e-3));
  after(() => library.close());

  it("dense mixes the best passage's cosine with the first's, within int8 error", async () => {
    const scores = await score('dense', [segmented('a', '', '1', '2', '3'), segmented('b', '', '4')], '2', {
      models,
    });
    expectScores(scores.documents, [0, 0.8 + 0.2 * cosine('1'), cosine('4')]);
    expectScores(scores.passages(1), ['1', '2', '3'].map(cosine));
  });

  it('known-queries counts only near queries, and no held-back one while weights are fitted', async () => {
    const labelled = (...labels) => ({
      ...segmented('a', '', '2'),
      labels: labels.map(([query, heldBack]) => ({ query, heldBack })),
    });
    const documents = [
      labelled(),
      labelled(['1', false]),
      labelled(['2', true], ['3', false]),
      labelled(['1', true], ['2', false]),
    ];
    expectScores((await score('known-queries', documents, '2', { models })).documents, [0, 0, 0, 0.45, 0.45]);
    expectScores(
      (await score('known-queries', documents, '2', { models }, false)).documents,
      [0, 0, 0, 0, 0.45],
    );
  });
});
