import { chmodSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'chai';
import { normaliseDocument } from '../../../core/corpus/normalise-document.js';
import { parseSource } from '../../../core/corpus/sources.js';
import { expectRefusal, folderOf, read } from './support.js';

const textFiles = (...names) => Object.fromEntries(names.map((name) => [name, 'Text']));

describe('parseSource', () => {
  it('names a source after its folder', () => {
    const root = folderOf(textFiles('docs/faq.md', 'a=b/c.md'));
    expect(parseSource(`${root}/docs/`)).to.deep.equal({ name: 'docs', path: join(root, 'docs') });
    expect(parseSource(`${root}/docs/faq.md`).name).to.equal('docs/faq.md');
    expect(parseSource(`wiki=${root}/a=b`)).to.deep.equal({ name: 'wiki', path: join(root, 'a=b') });
    expect(parseSource(`${root}/a=b`).name).to.equal('a=b');
    expect(parseSource('.')).to.deep.equal({ name: '', path: resolve('.') });
    expect(() => parseSource('wiki=')).to.throw(/names no path/);
  });
});

describe('folders', () => {
  it('honours .gitignore, and leaves out hidden files and the index', async () => {
    const root = folderOf({
      ...textFiles(
        'b.md',
        'a.md',
        '.h/x.md',
        '.x.md',
        'out/x.md',
        'x.txt',
        'sub/keep.txt',
        'sub/y.txt',
        'idx/x.md',
      ),
      '.gitignore': 'out/\r\n*.txt\r\n',
      'sub/.gitignore': '!keep.txt',
    });
    const { ids, skipped } = await read(root, { name: '', indexFolder: join(root, 'idx') });
    expect([ids, skipped]).to.deep.equal([['a.md', 'b.md', 'sub/keep.txt'], {}]);
  });

  it("applies the repository's rules from above, unless they ignore the source itself", async () => {
    const files = textFiles('.git/HEAD', 'docs/a.md', 'docs/private.md', 'out/a.md', 'gen/a.md');
    const root = folderOf({ ...files, '.gitignore': 'private.md\nout\ngen/*\n' });
    for (const name of ['docs', 'out', 'gen'])
      expect((await read(join(root, name))).ids).to.deep.equal(['src/a.md']);
  });

  it('excludes by name, path or id', async () => {
    const root = folderOf(textFiles('a.md', 'x/old/a.md', 'x/b.txt', 'y/a.md', 'z/a.md'));
    const { ids } = await read(root, { exclude: ['old/', '*.txt', 'y/**', 'src/z/a.md'] });
    expect(ids).to.deep.equal(['src/a.md']);
  });

  it('follows links once and survives loops', async () => {
    const root = folderOf(textFiles('in/real/a.md', 'outside/b.md', 'sibling.md'));
    const links = { 'in/alias': 'real', 'in/real/up': '../..', 'in/out': '../outside', 'outside/again': '.' };
    for (const [path, target] of Object.entries({ ...links, 'in/self': 'self', 'in/gone.md': 'nowhere' })) {
      symlinkSync(target, join(root, path));
    }
    const { ids, skipped } = await read(join(root, 'in'));
    expect(ids).to.deep.equal(['src/out/b.md', 'src/real/a.md']);
    expect(skipped).to.have.all.keys('gone.md', 'self');
  });

  it('skips an unreadable folder or file', async function () {
    if (process.getuid?.() === 0) this.skip();
    const root = folderOf(textFiles('a.md', 'b.md', 'sub/c.md'));
    for (const name of ['b.md', 'sub']) chmodSync(join(root, name), 0);
    try {
      expect((await read(root)).skipped).to.have.all.keys('b.md', 'sub');
      for (const name of ['b.md', 'sub'])
        await expectRefusal(read(join(root, name)), 'SOURCE_UNAVAILABLE', /denied/);
    } finally {
      chmodSync(join(root, 'sub'), 0o700);
    }
  });

  it('refuses a missing source, and stops on request', async () => {
    const root = folderOf(textFiles('a.md'));
    await expectRefusal(read(join(root, 'gone')), 'SOURCE_UNAVAILABLE', /does not exist/);
    await expectRefusal(read(root, { signal: AbortSignal.abort() }), 'ABORTED', /Stopped/);
  });
});

describe('normaliseDocument', () => {
  it('returns a well-formed JSON copy', () => {
    const metadata = { when: new Date(0), gone: undefined, list: ['\ud800'] };
    expect(normaliseDocument({ id: 'a', text: 'x\ud800', metadata }, 'here')).to.deep.equal({
      id: 'a',
      title: '',
      text: 'x\ufffd',
      metadata: { when: '1970-01-01T00:00:00.000Z', list: ['\ufffd'] },
    });
  });

  it('refuses what it cannot store', () => {
    const changes = [
      { id: ' ' },
      { id: 1 },
      { id: '\ud800' },
      { id: 'x'.repeat(2001) },
      { text: null },
      { title: 1 },
    ];
    for (const change of [...changes, { metadata: [] }, { metadata: { a: new Map() } }]) {
      expect(() => normaliseDocument({ id: 'a', text: 'x', ...change }, 'here')).to.throw(/^here: /);
    }
  });
});
