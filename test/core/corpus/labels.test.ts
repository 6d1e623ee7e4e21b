import { expect } from 'chai';
import { readLabels } from '../../../core/corpus/labels.js';
import { readJudgedQueries, readQrels, readQueries } from '../../../core/corpus/queries.js';
import { expectRefusal, fileOf, jsonl } from './support.js';

describe('label files', () => {
  const labels = [
    { query: 'fees', document: 'a', count: 3 },
    { query: 'text', document: 'https://example.org/b', count: 1 },
  ];
  const url = labels[1].document;
  const forms = {
    'clicks.csv': `ID;Query;URL;Clicks\n1;fees;a;2\n2;text;${url};1\n3;fees;a;1\n4;none;;1\n5;zero;a;0\n`,
    'flags.csv': `query,doc_id,clicked\n${'fees,a,true\n'.repeat(3)}fees,b,false\ntext,${url},1\n`,
    'bare.tsv': `fees\ta\nfees\ta\ntext\t${url}\nfees\ta\n`,
    'counts.tsv': `fees\ta\t3\ntext\t${url}\t1\n`,
    'pairs.jsonl': jsonl({ query: 'fees', id: 'a', count: 3 }, { question: 'text', url }),
    'exponent.csv': `query,url,count\nfees,a,3.0E+00\ntext,${url},1.0\n`,
    'array.jsonl': JSON.stringify(labels),
    'pairs.json': JSON.stringify(labels),
  };
  for (const [name, content] of Object.entries(forms)) {
    it(`reads ${name}`, async () => expect(await readLabels(fileOf(name, content))).to.deep.equal(labels));
  }

  it('refuses what it would have to guess', async () => {
    await expectRefusal(
      readLabels(fileOf('a.csv', 'query,id,count\nx,a,1.000\n')),
      'BAD_INPUT',
      /a\.csv:2: .*1\.000/,
    );
    await expectRefusal(
      readLabels(fileOf('a.jsonl', '{"query":"x"}')),
      'BAD_INPUT',
      /a\.jsonl:1: .*document/,
    );
    await expectRefusal(
      readLabels(fileOf('a.tsv', 'query-id\tcorpus-id\tscore\n1\ta\t1\n')),
      'BAD_INPUT',
      /folder/,
    );
    await expectRefusal(readLabels(fileOf('a.csv', 'url,clicks\na,1\n')), 'BAD_INPUT', /no "query" column/);
    await expectRefusal(readLabels(fileOf('a.tsv', '')), 'BAD_INPUT', /no labels/);
  });

  it('groups pairs into judged queries', async () => {
    expect(await readJudgedQueries(fileOf('a.csv', 'query,doc,grade\nx,a,2\ny,a,1\nx,b,0\n'))).to.deep.equal([
      { id: '1', text: 'x', grades: new Map(Object.entries({ a: 2, b: 0 })) },
      { id: '2', text: 'y', grades: new Map([['a', 1]]) },
    ]);
  });
});

describe('query files', () => {
  const queries = [
    { id: '1', text: 'fees, "now"' },
    { id: '2', text: 'text' },
  ];
  const forms = {
    'lines.txt': 'fees, "now"\r\n\r\ntext',
    'bare.tsv': '1\tfees, "now"\n2\ttext\n',
    'quoted.tsv': '"1"\t"fees, ""now"""\n"2"\t"text"\n',
    'semicolons.tsv': '1;"fees, ""now"""\n2;text\n',
    'trailing.tsv': '1\tfees, "now"\t\n2\ttext\t\n',
    'tabs.txt': '1\tfees, "now"\n2\ttext\n',
    'header.csv': 'qid,Query\n1,"fees, ""now"""\n2,text\n',
    'beir.jsonl': jsonl({ _id: 1, text: 'fees, "now"' }, { _id: '2', text: 'text' }),
    'topics.txt':
      '<top>\n<num> Number: 001\n<title> Topic: fees,\n"now"\n<desc> No\n</top><top><num>2</num><title>text</title></top>',
  };
  for (const [name, content] of Object.entries(forms)) {
    it(`reads ${name}`, async () => expect(await readQueries(fileOf(name, content))).to.deep.equal(queries));
  }

  it('refuses clashing ids and long queries', async () => {
    await expectRefusal(readQueries(fileOf('a.tsv', '1\ta\n1\tb\n')), 'BAD_INPUT', /a\.tsv:2: another/);
    await expectRefusal(readQueries(fileOf('a.txt', 'x'.repeat(10_001))), 'LIMIT_EXCEEDED', /a\.txt:1: /);
  });
});

describe('qrels', () => {
  it('reads both layouts', async () => {
    const expected = new Map([['1', new Map(Object.entries({ a: 2, b: 0 }))]]);
    const beir = 'query-id\tcorpus-id\tscore\n1\ta\t2\n1\tb\t0\n';
    const reordered = 'score,doc_id,qid,note\n2,a,1,x\n0,b,1,x\n';
    for (const text of [
      reordered,
      '# note\n1 Q0 a 2\n1  0\tb 0\n',
      beir,
      `Title\n${beir}`,
      beir.replaceAll('\t', ';'),
    ]) {
      expect(await readQrels(fileOf('qrels.txt', text))).to.deep.equal(expected);
    }
  });

  it('names a malformed line, even the first', async () => {
    await expectRefusal(readQrels(fileOf('q.txt', '1 0 a 1\n1 0 b high\n')), 'BAD_INPUT', /q\.txt:2: /);
    await expectRefusal(readQrels(fileOf('q.txt', 'q1 a\nq1 0 b 1\n')), 'BAD_INPUT', /q\.txt:1: /);
  });
});
