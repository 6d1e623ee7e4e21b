import { expect } from 'chai';
import fc from 'fast-check';
import { sentenceSpans } from '../../../plugins/text/sentences.js';
import { splitWords } from '../../../plugins/text/words.js';
import { failureOf, usePlugin } from '../../support/plugins.js';

const segment = (text, options = {}, title = '') =>
  usePlugin('segmentation', 'structural', options).segment({ id: 'd', title, text, metadata: {} });
const prose = (sentences) =>
  Array(sentences).fill('This sentence has ten words in it, no more here.').join(' ');
const lengths = (passages) => passages.map(({ text }) => splitWords(text).length);

describe('structural segmentation', () => {
  it('titles a passage by its heading, or by its leading words', async () => {
    const passages = await segment(`${prose(4)}\r\n\r\n## C# tips ##\r\n\r\n${prose(5)}`);
    expect(passages.map(({ title, text }) => [title, text])).to.eql([
      ['This sentence has ten words in it, no', prose(4)],
      ['C# tips', prose(5)],
    ]);
  });

  it('finds no heading inside a code fence', async () => {
    const text = `# Real\n\`\`\`\`sh\n# one\n\`\`\`\n# two\n\`\`\`\`\n~~~\n# three\n~~~\n\`\`\`inline\`\`\`\n# After\nMore text.`;
    expect((await segment(text, { minWords: 1 })).map(({ title }) => title)).to.eql(['Real', 'After']);
  });

  it('joins short sections and cuts long ones evenly', async () => {
    expect(await segment(`# A\n${prose(1)}\n# B\n${prose(4)}\n# C\n${prose(1)}`)).to.have.length(1);
    expect(lengths(await segment(prose(18)))).to.eql([90, 90]);
  });

  it("keeps stacked headings in the text, except the document's title", async () => {
    const text = `# Guide\n## Setup\n${prose(4)}`;
    expect((await segment(text, {}, 'Guide'))[0]).to.include({ title: 'Setup', text: prose(4) });
    expect((await segment(text))[0]).to.include({ title: 'Setup', text });
  });

  it('gives a passage to a document with only a heading or only a title', async () => {
    expect(await segment('# Alone')).to.eql([{ title: 'Alone', text: '# Alone', start: 0, end: 7 }]);
    expect(await segment(' \n', {}, 'Bare')).to.eql([{ title: 'Bare', text: '', start: 0, end: 0 }]);
  });

  it('cuts Japanese at the ends of sentences', async () => {
    const passages = await segment('東京では六月に雨が多く降ります。'.repeat(100));
    expect(passages.length).to.be.above(3);
    for (const { text } of passages) expect(text).to.match(/^東京.*。$/);
  });

  it('cuts long runs that hold no sentence or space', async () => {
    for (const piece of ['x', '語', '🙂', '.', '. ', '#', '`', 'word ', ' \n']) {
      const passages = await segment(piece.repeat(100_000));
      expect(
        passages.every(({ text }) => text.length < 20_000 && text.isWellFormed()),
        piece,
      ).to.equal(true);
    }
  });

  it('gives exact offsets in order, keeps to the longest size and loses nothing', async () => {
    const piece = fc.oneof(
      fc.constantFrom(
        '\n',
        '\n\n',
        '\r\n',
        ' ',
        '. ',
        '\n# ',
        '\n## Head\n',
        '\n```\n',
        'Word ',
        '日本語。',
        '🙂',
        prose(1),
      ),
      fc.string({ unit: 'grapheme' }),
    );
    const property = fc.asyncProperty(fc.array(piece, { maxLength: 60, size: 'max' }), async (pieces) => {
      const text = pieces.join('');
      let position = 0;
      for (const passage of await segment(text, { minWords: 4, maxWords: 12 })) {
        expect(text.slice(passage.start, passage.end)).to.equal(passage.text);
        expect(passage.start).to.be.at.least(position);
        const gap = text.slice(position, passage.start).replace(/[\s#]/g, '');
        expect(gap).to.be.oneOf(['', passage.title.replace(/[\s#]/g, '')]);
        expect(passage.text.split(/\s+/).length).to.be.at.most(12);
        position = passage.end;
      }
      expect(text.slice(position).trim()).to.equal('');
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('does not end a sentence at an abbreviation, a decimal point or a wrapped line', () => {
    const sentences = ['Dr. Lee met J. Smith, e.g. On\nday 2.5.', 'Was it "good?"', 'Yes'];
    const text = sentences.join(' ');
    expect([...sentenceSpans(text)].map((span) => text.slice(...span).trim())).to.eql(sentences);
  });

  it('refuses sizes that contradict each other', async () => {
    expect((await failureOf(() => segment('a', { maxWords: 30 }))).message).to.include('"minWords" below');
  });
});
