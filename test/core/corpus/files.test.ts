import { truncateSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect } from 'chai';
import { LIMITS } from '../../../core/limits.js';
import { docxOf, expectRefusal, fileOf, folderOf, pdfOf, read } from './support.js';

const readOne = async (name, content) => (await read(folderOf({ [name]: content }))).documents[0];

describe('files that are one document', () => {
  const page =
    '---\ntitle: Fees\ntags: [a, b]\nref: 12345678901234567890\npath: /x\n---\n\n# Paying\n\nÜber 😀.\n';

  it('moves front matter into the title and metadata', async () => {
    expect(await readOne('a.md', page)).to.deep.equal({
      id: 'src/a.md',
      title: 'Fees',
      text: '# Paying\n\nÜber 😀.\n',
      metadata: {
        title: 'Fees',
        tags: ['a', 'b'],
        ref: '12345678901234567890',
        own_path: '/x',
        path: 'src/a.md',
      },
    });
    const toml = await readOne('a.md', '+++\ntitle = "Fees"\nweight = 3\n+++\nBody');
    expect([toml.title, toml.text, toml.metadata.weight]).to.deep.equal(['Fees', 'Body', 3]);
  });

  it('gives one document for every encoding and line ending', async () => {
    const clean = await readOne('a.md', page);
    const utf16 = Buffer.from(`\uFEFF${page}`, 'utf16le');
    const forms = [`\uFEFF${page}`, page.replaceAll('\n', '\r\n'), page.replaceAll('\n', '\r')];
    for (const form of [...forms, utf16, Buffer.from(utf16).swap16()]) {
      expect(await readOne('a.md', form)).to.deep.equal(clean);
    }
    expect((await readOne('a.md.gz', gzipSync(page))).text).to.equal(clean.text);
  });

  it('takes the first real heading as the title, else the name', async () => {
    expect((await readOne('a.md', '```\n# code\n```\n\n# The *real* [`one`](x)\n')).title).to.equal(
      'The real one',
    );
    expect((await readOne('road map.TXT', '# not a heading')).title).to.equal('road map');
  });

  it('keeps prose between two rules', async () => {
    const text = '---\nJust a sentence.\n\n---\nMore.';
    expect((await readOne('a.md', text)).text).to.equal(text);
  });

  it('reads HTML without its furniture', async () => {
    const html = `<title>A &amp; B</title><link rel=canonical href="https://example.org/a"><style>p{}</style>
      <nav><a>Home</a></nav><script>x < 1</script><h1>Fees<a class=headerlink>¶</a></h1><p>Pay <b>now</b>.<p># 1
      <div hidden>no</div><pre># comment\n  x</pre><table><tr><td>a<td>b<tr><td>c</table><footer>Legal</footer>`;
    const { title, text, metadata } = await readOne('a.html', html);
    expect([title, metadata.url]).to.deep.equal(['A & B', 'https://example.org/a']);
    expect(text).to.equal('# Fees\n\nPay now.\n\n\\# 1\n\n```\n# comment\n  x\n```\n\na b\n\nc');
  });

  it('keeps only <main> where there is one, and honours a declared encoding', async () => {
    const html = '<meta charset=windows-1252><h1>Site</h1><main><h2>Caf\xe9</h2>\x80 5</main>';
    expect(await readOne('a.htm', Buffer.from(html, 'latin1'))).to.include({
      title: 'Café',
      text: '## Café\n\n€ 5',
    });
  });

  it('reads PDF and DOCX', async () => {
    const pdf = await readOne('a.pdf', pdfOf(['First line', 'second line'], { title: 'Report' }));
    expect(pdf).to.include({ title: 'Report', text: 'First line\nsecond line' });
    const docx = await docxOf([
      ['Heading1', 'Plan'],
      ['Normal', 'Ship it.'],
      ['Heading2', 'When'],
    ]);
    expect(await readOne('a.docx', docx)).to.include({
      title: 'Plan',
      text: '# Plan\n\nShip it.\n\n## When',
    });
  });

  it('skips what it cannot read, by name and with the cause', async () => {
    const cases = {
      'photo.png': ['x', /not a supported type/],
      'binary.txt': ['a\0b', /binary/],
      'latin.md': [Buffer.from('caf\xe9 ', 'latin1'), /not valid UTF-8/],
      'empty.md': ['', /empty/],
      'blank.md': ['\n \n', /no text/],
      'scan.pdf': [pdfOf([]), /scanned/],
      'locked.pdf': [pdfOf(['x'], { isEncrypted: true }), /encrypted/],
      'fake.pdf': ['hello', /not a valid PDF/],
      'fake.docx': ['hello', /not a valid DOCX/],
      'cut.md.gz': [gzipSync(page).subarray(0, 30), /cut off/],
      'deep.html': ['<div>'.repeat(6000), /nest/],
      'loop.md': ['---\na: &x [*x]\n---\nText', /circular/],
      id_rsa: ['secret', /no extension/],
    };
    const files = Object.fromEntries(Object.entries(cases).map(([name, [content]]) => [name, content]));
    const { ids, skipped } = await read(folderOf({ ...files, README: 'Hello' }));
    expect(ids).to.deep.equal(['src/README']);
    for (const [name, [, reason]] of Object.entries(cases)) expect(skipped[name], name).to.match(reason);
  });

  it('refuses a named file past the limit', async () => {
    const long = fileOf('a.txt', 'x'.repeat(LIMITS.documentCharacters + 1));
    await expectRefusal(read(long), 'LIMIT_EXCEEDED', /a\.txt: the document has .* limit is 20,000,000/);
    truncateSync(long, 1e9);
    await expectRefusal(read(long), 'LIMIT_EXCEEDED', /60 MB/);
  });

  it('does not parse an unchanged file', async () => {
    const folder = folderOf({ 'a.md': 'Text', 'b.pdf': 'would not parse' });
    const hashes = {};
    const isUnchanged = (file, hash) => Boolean((hashes[file] = hash)) && file === 'b.pdf';
    const { items } = await read(folder, { isUnchanged });
    expect(items[0]).to.include({ file: 'a.md', wholeFile: true, fileHash: hashes['a.md'] });
    expect(items[1]).to.deep.equal({ kind: 'unchanged', file: 'b.pdf' });
  });
});
