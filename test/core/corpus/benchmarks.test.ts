import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect } from 'chai';
import { readLabels } from '../../../core/corpus/labels.js';
import { readJudgedQueries, readQrels, readQueries } from '../../../core/corpus/queries.js';
import { SHARED, describeWithShared, expectRefusal, folderOf, jsonl, read } from './support.js';

const judged = async (path, split) =>
  (await readJudgedQueries(path, split)).map(({ id, text, grades }) => [
    id,
    text,
    Object.fromEntries(grades),
  ]);

describe('data set folders', () => {
  const beir = {
    'corpus.jsonl': jsonl({ _id: 'a', title: 'A', text: 'x', metadata: { year: 1 } }, { _id: 'b', text: '' }),
    'queries.jsonl': jsonl({ _id: '1', text: 'one' }, { _id: '2', text: 'two' }),
    'qrels/train.tsv': 'query-id\tcorpus-id\tscore\n1\ta\t1\n1\tb\t0\n',
    'qrels/test.tsv': 'query-id\tcorpus-id\tscore\n2\tb\t2\n',
    'NOTES.md': 'Not a document',
  };

  it('keeps the corpus, the labels and the test queries of BEIR apart', async () => {
    const root = folderOf(beir);
    const { ids, documents } = await read(root);
    expect(ids).to.deep.equal(['a', 'b']);
    expect(documents[0].metadata).to.deep.equal({ year: 1, path: 'src/corpus.jsonl', line: 1 });
    expect(await readLabels(root)).to.deep.equal([{ query: 'one', document: 'a', count: 1 }]);
    expect(await judged(root)).to.deep.equal([['2', 'two', { b: 2 }]]);
    rmSync(join(root, 'qrels/train.tsv'));
    await expectRefusal(readLabels(root), 'BAD_INPUT', /no "train" split \(it has: test\)/);
    rmSync(join(root, 'corpus.jsonl'));
    await expectRefusal(read(root), 'SOURCE_UNAVAILABLE', /corpus\.jsonl/);
  });

  it('never indexes the queries of a data set further down', async () => {
    const nested = Object.entries(beir).map(([name, content]) => [`set/${name}`, content]);
    expect((await read(folderOf({ ...Object.fromEntries(nested), 'z.md': 'Text' }))).ids).to.deep.equal([
      'a',
      'b',
      'src/z.md',
    ]);
  });

  it('merges NQ pages by title across the two official layouts', async () => {
    const page = (title, body) =>
      `${title} - wikipedia <H1> ${title} </H1> Jump <P> ${body} </P> <H2> Plot ( edit ) </H2> <Ul> <Li> a < b </Li> </Ul> <Ul> <Li> About </Li> </Ul>`;
    const train = (question_text, title, body) => ({ question_text, document_text: page(title, body) });
    const dev = (question_text, document_title, example_id) => ({
      question_text,
      document_title,
      example_id,
      document_tokens: page('Other', 'Dev')
        .split(' ')
        .map((token) => ({ token })),
    });
    const root = folderOf({
      'v1.0-simplified_simplified-nq-train.jsonl.gz': gzipSync(
        jsonl(train('q1', "Do n't Go ( Café )", 'First'), train('q2', "do n't go ( cafe )", 'Second')),
      ),
      'v1.0-simplified_nq-dev-all.jsonl.gz': gzipSync(
        jsonl(dev('q3', "Don't Go (Café)", 3), dev('q4', 'New', 4)).replace(':3,', ':-8062182676792486818,'),
      ),
    });
    const id = "don't_go_(_cafe_)";
    const { ids, documents } = await read(root);
    expect(ids).to.deep.equal([id, 'new']);
    expect(documents[0]).to.include({ title: "Do n't Go ( Café )", text: 'First\n\n## Plot\n\na < b' });
    expect(await readLabels(root)).to.deep.equal(
      ['q1', 'q2'].map((query) => ({ query, document: id, count: 1 })),
    );
    expect(await judged(root)).to.deep.equal([
      ['-8062182676792486818', 'q3', { [id]: 1 }],
      ['4', 'q4', { new: 1 }],
    ]);
  });

  it('takes the MS MARCO documents that a training query names', async () => {
    const root = folderOf({
      'msmarco-docs.tsv.gz': gzipSync(
        'D1\thttp://example.org/1\t"One\tBody\rtext\nD2\thttp://example.org/2\t\t\n',
      ),
      'msmarco-doctrain-queries.tsv': '1\tone\n',
      'msmarco-doctrain-qrels.tsv.gz': gzipSync('1 0 D1 1\n'),
      'msmarco-docdev-queries.tsv': '2\ttwo\n3\tthree\n',
      'msmarco-docdev-qrels.tsv': '2 0 D1 1\n3 0 D2 1\n',
    });
    const metadata = { url: 'http://example.org/1', path: 'src/msmarco-docs.tsv.gz', line: 1 };
    expect((await read(root)).documents).to.deep.equal([
      { id: 'D1', title: '"One', text: 'Body\rtext', metadata },
    ]);
    expect((await read(join(root, 'msmarco-docs.tsv.gz'))).ids).to.deep.equal(['D1', 'D2']);
    expect(await readLabels(root)).to.deep.equal([{ query: 'one', document: 'D1', count: 1 }]);
    expect(await judged(root)).to.deep.equal([['2', 'two', { D1: 1 }]]);
    expect(await judged(root, 'dev-all')).to.have.length(2);
  });

  it('evaluates on TREC topics, and neither indexes nor trains on them', async () => {
    const root = folderOf({
      'docs.txt': '<DOC>\n<DOCNO> a </DOCNO>\n<HL>Hi</HL><TEXT><P>One</P><P>Two</P></TEXT>\n</DOC>\n',
      'topics.51.txt': '<top>\n<num> Number: 051\n<title> one\n</top>',
      'qrels.51.txt': '51 0 a 1\n52 0 a 1\n',
    });
    const { documents } = await read(root);
    expect(documents.map(({ id, title, text }) => [id, title, text])).to.deep.equal([
      ['a', 'Hi', 'One\n\nTwo'],
    ]);
    expect(await judged(root)).to.deep.equal([['51', 'one', { a: 1 }]]);
    await expectRefusal(readLabels(root), 'BAD_INPUT', /no "train" split/);
  });
});

describeWithShared('public samples', () => {
  const sample = (path) => join(SHARED, 'formats', path);

  it('reads the corpora', async () => {
    const counts = {
      'pyserini-jsonl/documents.json': 3,
      'pyserini-jsonl/documents.zh.jsonl': 3,
      'pyserini-jsonl/psgs_w100_pyserini_100.jsonl': 100,
      'dpr/xorqa.train_ir_001pct_at_0_pct_collection_fornum.tsv': 6,
      'nq-simplified': 2,
      'trec/trec-docs.txt': 2,
      '../data/doc2dial': 235,
      '../data/nq-gold': 3038,
      '../data/scifact': 5183,
    };
    for (const [path, count] of Object.entries(counts))
      expect((await read(sample(path))).ids, path).to.have.length(count);
  });

  it('reads labels and test queries that name those documents', async () => {
    const sets = ['doc2dial', 'nq-gold', 'selqa', 'xquad-de'].map((name) => `../data/${name}`);
    for (const path of [...sets, 'nq-simplified', 'dpr/biencoder-sample.json'].map(sample)) {
      const ids = new Set((await read(path)).ids);
      const named = [
        ...(await readLabels(path)).map(({ document }) => document),
        ...(await readJudgedQueries(path)).flatMap(({ grades }) => [...grades.keys()]),
      ];
      expect(
        named.filter((id) => !ids.has(id)),
        path,
      ).to.deep.equal([]);
    }
    expect(await readJudgedQueries(sample('../data/nq-gold'))).to.have.length(987);
    const dprLabels = await readLabels(sample('dpr/biencoder-sample.json'));
    expect(dprLabels.map(({ count }) => count)).to.deep.equal(Array(18).fill(1));
  });

  it('reads topics and qrels', async () => {
    expect((await readQueries(sample('trec/topics.adhoc.51-100.txt')))[0]).to.deep.equal({
      id: '51',
      text: 'Airbus Subsidies',
    });
    expect(await readQueries(sample('trec/topics.robust04.txt'))).to.have.length(250);
    expect(await readQueries(sample('pyserini-jsonl/sample_queries.tsv'))).to.have.length(4);
    expect(await readJudgedQueries(sample('trec'), 'dl19-doc')).to.have.length(43);
    expect(
      (await readQrels(sample('trec_eval/qrels.test.with-comments'))).get('301').get('CR#93E-1860'),
    ).to.equal(0);
  });
});
