import { gzipSync } from 'node:zlib';
import { expect } from 'chai';
import fc from 'fast-check';
import { expectRefusal, fileOf, folderOf, jsonl, read } from './support.js';

async function contentOf(name, content, options) {
  const { documents } = await read(fileOf(name, content), options);
  return documents.map(({ id, title, text, metadata }) => {
    const others = Object.entries(metadata).filter(([key]) => key !== 'path' && key !== 'line');
    return { id, title, text, ...Object.fromEntries(others) };
  });
}

describe('record files', () => {
  const records = [
    { id: '1', title: 'Café', text: 'One, "two"\nthree', lang: 'fr' },
    { id: '2', title: '', text: 'Four', lang: 'en' },
  ];
  const csv = 'id,title,text,lang\n1,Café,"One, ""two""\nthree",fr\n2,,Four,en\n';
  const delimited = (delimiter) => csv.replace(/,(?! )/g, delimiter);
  const forms = [
    ['a.jsonl', jsonl(...records)],
    ['blank-lines.jsonl', `\uFEFF\n${jsonl(...records).replaceAll('\n', '\r\n \r\n')}`],
    ['a.jsonl.gz', gzipSync(jsonl(...records))],
    ['array.json', JSON.stringify(records, null, 2)],
    ['lines.json', jsonl(...records)],
    ['wrapped.json', JSON.stringify({ total: 2, data: records })],
    ['a.csv', csv],
    ['a.tsv', delimited('\t')],
    ['semicolons.csv', delimited(';')],
    ['crlf.csv', csv.replaceAll('\n', '\r\n')],
    ['cr.csv', csv.replaceAll('\n', '\r')],
    ['utf16.csv', Buffer.from(`\uFEFF${csv}`, 'utf16le')],
    ['upper.CSV', csv.replace(/.*/, (header) => header.toUpperCase())],
    ['title-rows.csv', `Export of "all" pages,,,\nMade,today,,\n\n${csv},,,\n`],
    ['title-row.tsv', `Text\n${delimited('\t')}`],
  ];
  for (const [name, content] of forms) {
    it(`reads ${name}`, async () => expect(await contentOf(name, content)).to.deep.equal(records));
  }

  it('round-trips any text through CSV and JSON', async () => {
    const unit = fc.constantFrom(
      'a',
      'é',
      '😀',
      '"',
      ',',
      ';',
      '\t',
      '\n',
      '\\',
      ' ',
      '[',
      '}',
      ':12345678901234567',
    );
    const texts = fc.array(
      fc.string({ unit }).map((text) => `<${text}>`),
      { minLength: 1 },
    );
    await fc.assert(
      fc.asyncProperty(texts, async (list) => {
        const rows = list.map((text, index) => ({ id: `d${index}`, title: '', text }));
        const table = (d) =>
          `id${d}text\n${rows.map(({ id, text }) => `${id}${d}"${text.replaceAll('"', '""')}"\n`).join('')}`;
        const files = {
          'a.csv': table(','),
          'a.tsv': table('\t'),
          'a.json': JSON.stringify(rows),
          'a.jsonl': jsonl(...rows),
        };
        for (const [name, content] of Object.entries(files))
          expect(await contentOf(name, content)).to.deep.equal(rows);
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  it('joins characters and line breaks that span two chunks', async () => {
    const rows = Array.from(
      { length: 3000 },
      (_, index) => `${index},"😀é\r\n${'😀'.repeat(index % 40)}x"\r\n`,
    );
    const { documents } = await read(fileOf('a.csv', `id,text\r\n${rows.join('')}`));
    expect(documents.map(({ text }) => text)).to.deep.equal(
      rows.map((_, i) => `😀é\n${'😀'.repeat(i % 40)}x`),
    );
    expect(documents.at(-1).metadata.line).to.equal(6000);
  });

  it('leaves the quotes of raw TSV alone', async () => {
    const rows = await contentOf('a.tsv', 'id\ttext\n1\t"Open quote\n2\tsaid "hi" there\n');
    expect(rows.map(({ text }) => text)).to.deep.equal(['"Open quote', 'said "hi" there']);
  });

  it('does not take prose for a header', async () => {
    const rows = await contentOf('a.tsv', '0\tMind, body, soul\n1\tA name, title, text, and more\n');
    expect(rows.map(({ id }) => id)).to.deep.equal(['0', '1']);
  });

  it('keeps every digit of a long id', async () => {
    const line = '{"id": 9007199254740993, "text": "a: 12345678901234567890", "n": 1.5}';
    const expected = [{ id: '9007199254740993', title: '', text: 'a: 12345678901234567890', n: 1.5 }];
    expect(await contentOf('a.jsonl', line)).to.deep.equal(expected);
    expect(await contentOf('a.json', `[${line}]`)).to.deep.equal(expected);
  });

  it('gives records with no id ones that survive an inserted row', async () => {
    const before = (await read(fileOf('a.csv', 'text\nOne\nTwo\nTwo\n'))).ids;
    const after = (await read(fileOf('a.csv', 'text\nNew\nOne\nTwo\nTwo\n'))).ids;
    expect(new Set(before).size).to.equal(3);
    expect(after.slice(1)).to.deep.equal(before);
  });

  it('uses the fields that the user names', async () => {
    const fields = { id: 'sku', title: 'label', text: ['pitch', 'care'] };
    const rows = await contentOf('a.csv', 'SKU,Label,Pitch,Care\nx,Hat,Warm.,Wash.\n', { fields });
    expect(rows).to.deep.equal([{ id: 'x', title: 'Hat', text: 'Warm.\n\nWash.' }]);
    await expectRefusal(read(fileOf('a.csv', 'sku,pitch\nx,Warm\n')), 'BAD_INPUT', /--text-field/);
    await expectRefusal(read(fileOf('a.csv', 'sku,pitch,care\nx,a,b\n'), { fields }), 'BAD_INPUT', /"label"/);
  });

  it('drops __proto__ keys', async () => {
    const line = '{"id":"1","text":"x","__proto__":{"a":1},"metadata":{"b":{"__proto__":{"a":1}}}}';
    for (const name of ['a.jsonl', 'a.json']) {
      const [{ metadata }] = (await read(fileOf(name, line))).documents;
      expect(JSON.stringify(metadata)).to.equal('{"b":{},"path":"src","line":1}');
      expect([metadata.a, metadata.b.a]).to.deep.equal([undefined, undefined]);
    }
  });

  const good = '{"id":"1","text":"x"}';
  const malformed = [
    ['a.jsonl', `${good}\n\n{"id":"2","te\n`, 3],
    ['first.jsonl', `{"id":"1","text":"x\n${good}\n`, 1],
    ['no-text.jsonl', `${good}\n{"id":"2"}\n`, 2],
    ['no-id.jsonl', `${good}\n{"id":"","text":"y"}\n`, 2],
    ['number.jsonl', `${good}\n7\n`, 2],
    ['a.json', `[\n${good},\n{"id" 2}]`, 3],
    ['cut.json', `[\n${good},\n${good}`, 3],
    ['wide.csv', 'id,text\n1,"a\nb"\n\n2,b,c\n', 5],
    ['open.csv', 'id,text\n1,a\n2,"b\n3,c\n', 3],
    ['swallows.csv', 'id,text\n1,"a\n2,say "b\n', 2],
  ];
  for (const [name, content, line] of malformed) {
    it(`names line ${line} of ${name}, alone or in a folder`, async () => {
      const place = new RegExp(`${name}:${line}: `);
      await expectRefusal(read(fileOf(name, content)), 'BAD_INPUT', place);
      await expectRefusal(read(folderOf({ [name]: content })), 'BAD_INPUT', place);
    });
  }

  it('skips the JSON and CSV in a folder that are no corpus', async () => {
    const strays = {
      'package.json': '{"name": "x", "description": "A tool"}',
      'tsconfig.json': '{ // comment\n}',
      'list.json': '[1, 2]',
      'sales.csv': 'month,total\n1,5\n',
      'numbers.tsv': '1\t2\n',
      'clicks.csv': 'query,document\nfees,a.md\n',
      'log.jsonl': '{"level": 3}\nnot json',
      'empty.jsonl': '\n',
      'header.csv': 'id,text\n',
    };
    const { ids, skipped } = await read(folderOf({ ...strays, 'real.jsonl': good }));
    expect(ids).to.deep.equal(['1']);
    expect(skipped).to.have.all.keys(Object.keys(strays));
  });

  it('indexes none of a file with bad bytes near its end', async () => {
    const bytes = Buffer.from(`${`${good}\n`.repeat(20_000)}{"text":"caf\xe9"}\n`, 'latin1');
    const { ids, skipped } = await read(folderOf({ 'a.jsonl': bytes }));
    expect(ids).to.deep.equal([]);
    expect(skipped['a.jsonl']).to.match(/UTF-8/);
  });
});
