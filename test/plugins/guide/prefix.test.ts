import { expect } from 'chai';
import { memoryGuideIndex } from '../../../core/plugin-host/conformance-guide-index.js';
import { segmented, usePlugin } from '../../support/plugins.js';

async function scores(texts, query, prefix = true) {
  const [{ guide }] = usePlugin('guide', 'bm25').guides;
  const entries = await guide.index(
    texts.map((text, i) => ({ labels: [], ...segmented(`d${i}`, '', text) })),
  );
  return [
    ...(await guide.score(query, memoryGuideIndex(entries), { useHeldBackLabels: true, prefix })).documents,
  ];
}

describe('bm25 guide, with the last word as a prefix', () => {
  const words =
    'running happiness configurations policies insurance theory Überweisung Москва 20240131 東京都庁';
  for (const word of words.split(' ')) {
    it(`finds ${word} at every keystroke from the second`, async () => {
      for (let length = 2; length <= word.length; length++) {
        const [wanted, other] = await scores([word, 'zebra'], word.slice(0, length));
        expect([wanted > 0, other], word.slice(0, length)).to.eql([true, 0]);
      }
    });
  }

  it('finds a word at every keystroke where its stem begins otherwise', async () => {
    const text =
      'Наша библиотека је отворена сваког радног дана, а чланови могу да позајме највише три књиге.';
    for (let length = 2; length <= 'библиотека'.length; length++)
      expect((await scores([text, 'zebra'], 'библиотека'.slice(0, length))).map(Boolean)).to.eql([
        true,
        false,
      ]);
  });

  it('completes only the last word, only when asked, and only while nothing follows it', async () => {
    const found = async (query, prefix?) => (await scores(['carpet', 'zebra'], query, prefix)).map(Boolean);
    expect(await found('carp zeb')).to.eql([false, true]);
    for (const query of ['zeb ', 'zeb?', 'zeb*', 'zebu'])
      expect(await found(query), query).to.eql([false, false]);
    expect(await found('zeb', false)).to.eql([false, false]);
  });

  it('ranks the word itself above its completions', async () => {
    const [carpet, car] = await scores(['carpet', 'car', 'cars', 'car'], 'car');
    expect(car).to.be.above(carpet);
    expect(carpet).to.be.above(0);
  });

  it('changes no score where the word has no other completion', async () => {
    const texts = ['red zebra zebra', 'red fox', 'a zebra'];
    const plain = await scores(texts, 'zebra red zebra', false);
    (await scores(texts, 'zebra red zebra')).forEach((score, i) =>
      expect(score).to.be.closeTo(plain[i], 1e-6),
    );
  });
});
