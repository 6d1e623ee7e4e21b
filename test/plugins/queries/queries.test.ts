import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { createRandom } from '../../../core/random.js';
import { failureOf, segmented, usePlugin } from '../../support/plugins.js';

const bees = segmented(
  'bees',
  'Bees',
  ['Hives', 'A hive needs $& {text} sun.'],
  ['Harvest', 'Take honey late.'],
);

describe('span queries', () => {
  const draw = (document, options, count = 2000) => {
    const [pipeline, random] = [usePlugin('generator', 'spans', options), createRandom(1)];
    return Array.from({ length: count }, (_, turn) =>
      pipeline.sampleQuery({ document, passage: 0, random, turn }),
    );
  };
  const sentence = (letter) => Array.from({ length: 20 }, (_, i) => letter + i).join(' ');
  const document = segmented('d', 'TITLE', ['HEAD', `${sentence('A')}. ${sentence('B')}.`]);
  const plain = { dropRate: 0, titleRate: 0, headingRate: 0 };

  it('draws 5 to 11 consecutive words of one sentence', () => {
    const queries = draw(document, plain);
    expect(new Set(queries.map((query) => query.split(' ').length))).to.have.all.keys(5, 6, 7, 8, 9, 10, 11);
    expect(queries.filter((query) => !document.text.includes(query) || /A.*B/.test(query))).to.eql([]);
  });

  it('gives each sentence its turn', () => {
    expect(
      draw(document, plain, 6)
        .map(([letter]) => letter)
        .join(''),
    ).to.equal('ABABAB');
  });

  it('drops words and mixes in titles at the stated rates', () => {
    const queries = draw(document);
    const perQuery = (pattern) => queries.join(' ').match(pattern).length / queries.length;
    expect(perQuery(/[AB]\d/g)).to.be.closeTo(8 * 0.85, 0.15);
    expect(perQuery(/TITLE/g)).to.be.closeTo(0.45 * 0.75, 0.03);
    expect(perQuery(/HEAD/g)).to.be.closeTo(0.2 * 0.75, 0.03);
  });

  it('takes short spans of text that has no spaces', () => {
    const text = '東京では六月に雨が多く降るので傘を持って出かける人がとても多くなります';
    for (const query of draw(segmented('d', '', text), plain, 50)) {
      expect(text).to.include(query);
      expect(query.length).to.be.within(9, 22);
    }
  });

  it('never gives an empty query', () => {
    for (const odd of [segmented('d', 'Title', ''), segmented('d', '', '---'), segmented('d', '', '')]) {
      expect(draw(odd, { dropRate: 1 }, 20)).not.to.include('');
    }
  });
});

describe('doc2query', () => {
  it('fills the prompt once, seeds by passage and drops repeats', async () => {
    const calls = [];
    const generate = async (prompt, options) => (
      calls.push({ prompt, ...options }),
      ['why', ' why', '', 'how']
    );
    const models = { generator: async () => ({ generate }) };
    const pipeline = usePlugin('generator', 'doc2query', { prompt: 'Ask: {passage}', count: 4 }, { models });
    for (const passage of [0, 1])
      expect(await pipeline.generateQueries({ document: bees, passage })).to.eql(['why', 'how']);
    expect(calls[0]).to.include({
      prompt: 'Ask: Bees. Hives. A hive needs $& {text} sun.',
      samples: 4,
      topK: 10,
    });
    expect(calls[0].seed).not.to.equal(calls[1].seed);
  });
});

describe('queries from a file', () => {
  let folder;
  before(() => (folder = mkdtempSync(join(tmpdir(), 'pdmr-queries-'))));
  after(() => rmSync(folder, { recursive: true }));
  const pipelineOf = (name, content) => {
    if (content !== undefined) writeFileSync(join(folder, name), content);
    return usePlugin('generator', 'file', { path: join(folder, name) });
  };
  const read = (pipeline) =>
    Promise.all([0, 1].map((passage) => pipeline.generateQueries({ document: bees, passage })));

  it('reads TSV and JSONL, and gives a query with no passage to the best one', async () => {
    const tsv =
      '\uFEFFdocument\tpassage\tquery\r\nbees\t0\t"honey"\r\n\r\nbees\twhen to take honey\r\nother\tx\r\n';
    const jsonl =
      '\uFEFF{"document":"bees","passage":0,"query":"\\"honey\\""}\n{"document":"bees","query":"when to take honey"}';
    for (const pipeline of [pipelineOf('a.tsv', tsv), pipelineOf('a.jsonl', jsonl)]) {
      expect(await read(pipeline)).to.eql([['"honey"'], ['when to take honey']]);
    }
  });

  it('names the file and line of bad input', async () => {
    const cases = [
      ['b.jsonl', '\n{"document": "bees"', /b\.jsonl, line 2: malformed/],
      ['b.tsv', 'bees\tfirst\tq', /b\.tsv, line 1: malformed/],
      ['c.tsv', 'bees\t2\tq', /line 1: document "bees" has only passages 0 to 1/],
      ['missing.tsv', undefined, /no query file at/],
    ];
    for (const [name, content, message] of cases) {
      const error = await failureOf(() => read(pipelineOf(name, content)));
      expect(error.isBadInput).to.equal(true);
      expect(error.message).to.match(message);
    }
  });

  it("is fingerprinted by the file's content, not its path", () => {
    const fingerprint = (name, content) => pipelineOf(name, content).fingerprints.generator;
    expect(fingerprint('d.tsv', 'bees\ta'))
      .to.equal(fingerprint('e.tsv', 'bees\ta'))
      .and.not.equal(fingerprint('d.tsv', 'bees\tb'));
  });
});

describe('cross-encoder filter', () => {
  const keep = (queries, options) =>
    usePlugin('filter', 'cross-encoder', options).filterQueries(queries, { document: bees, passage: 1 });

  it('keeps queries from the threshold up, and the best one regardless', async () => {
    expect(await keep(['take honey', 'boats', 'bees harvest'])).to.eql(['take honey', 'bees harvest']);
    expect(await keep(['boats', 'honey on fresh toast'])).to.eql(['honey on fresh toast']);
    expect(await keep(['boats'], { minKept: 0 })).to.eql([]);
  });
});

describe('alignments', () => {
  const align = (name, query) => usePlugin('alignment', name).align({ query, document: bees });

  it('makes every passage primary, or the best by BM25', async () => {
    expect(await align('all-passages', 'honey')).to.eql([0, 1]);
    expect(await align('best-passage', 'harvesting')).to.eql([1]);
    expect(await align('best-passage', 'nothing in common')).to.eql([0]);
  });
});
