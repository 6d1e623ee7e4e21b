import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { expect } from 'chai';
import { isHeldBack } from '../../../core/indexing/held-back.js';
import { createRandom, pick } from '../../../core/random.js';
import { contentOf, openIndexer, useTemporaryFolder, wordsOf, writeFiles } from '../../support/indexing.js';

const WORDS = ['ant', 'bee', 'cat', 'dog', '__proto__', '蜂', '#2', '›'];
const TITLES = ['', 'Same', 'Same #2', 'Same › ant', 'Other'];
const SETTINGS = [
  { segmentation: 'lines' },
  { segmentation: 'whole' },
  { identifier: 'titles' },
  { identifier: 'fitted' },
  { guides: ['words', 'lengths'] },
  { guides: ['sizes', 'words'] },
];

/** Random changes, made both to an index and to plain maps. */
class Simulation {
  documents = new Map();
  labels = new Map();
  files = new Map();
  settings = { segmentation: 'lines', identifier: 'titles', guides: ['words', 'lengths'] };
  serial = 0;

  constructor(at, random) {
    Object.assign(this, { at, random, writer: openIndexer(at('index')), reader: openIndexer(at('index')) });
    mkdirSync(at('docs'));
  }

  text() {
    const line = () => Array.from({ length: 3 }, () => pick(WORDS, this.random)).join(' ');
    return [`n${this.serial++}`, ...Array.from({ length: Math.floor(this.random() * 4) }, line)].join('\n');
  }

  someId(among = this.documents) {
    return pick([...among.keys()], this.random);
  }

  async add() {
    const ids = new Set([1, 2, 3].map(() => `d${Math.floor(this.random() * 12)}`));
    const documents = [...ids].map((id) => ({ id, title: pick(TITLES, this.random), text: this.text() }));
    const added = documents.filter(({ id }) => !this.documents.has(id)).length;
    expect(await this.writer.indexer.add(documents)).to.include({ added, updated: ids.size - added });
    for (const document of documents) this.documents.set(document.id, document);
  }

  async remove() {
    const id = this.someId();
    if (!id || this.files.has(id)) return;
    await this.writer.indexer.remove([id]);
    this.documents.delete(id);
  }

  async changeFiles() {
    const [old, fresh] = [this.someId(this.files), `docs/f${this.serial++}.md`];
    const action = old ? pick(['add', 'add', 'edit', 'rename', 'delete'], this.random) : 'add';
    if (action === 'add' || action === 'edit') {
      const [id, title, text] = [
        action === 'add' ? fresh : old,
        pick(TITLES.slice(1), this.random),
        this.text(),
      ];
      writeFiles(this.at(), { [id]: `---\ntitle: "${title}"\n---\n${text}` });
      this.files.set(id, true);
      this.documents.set(id, { id, title, text });
    } else {
      if (action === 'delete') rmSync(this.at(old));
      else {
        renameSync(this.at(old), this.at(fresh));
        this.files.set(fresh, true);
        this.documents.set(fresh, { ...this.documents.get(old), id: fresh });
        this.labels.set(fresh, this.labels.get(old));
      }
      this.files.delete(old);
      this.documents.delete(old);
    }
    const counter = { add: 'added', edit: 'updated', rename: 'updated', delete: 'removed' }[action];
    const result = await this.writer.indexer.index([this.at('docs')], { force: true });
    expect(result).to.include({ added: 0, updated: 0, removed: 0, [counter]: 1 });
  }

  async label() {
    const [document, query, count] = [this.someId(), pick(WORDS, this.random), pick([1, 2, 3], this.random)];
    if (!document) return;
    const replace = this.random() < 0.15;
    await this.writer.indexer.addLabels([{ document, query, count }], { replace });
    if (replace) this.labels.clear();
    const counts = this.labels.get(document) ?? new Map();
    this.labels.set(document, counts.set(query, Math.max(count, counts.get(query) ?? 0)));
  }

  async reopen() {
    const settings = pick(SETTINGS, this.random);
    this.writer = openIndexer(this.at('index'), { settings });
    await this.writer.indexer.update();
    Object.assign(this.settings, settings);
  }

  expected({ id, title, text }) {
    const passages = this.settings.segmentation === 'lines' ? text.split('\n') : [text];
    const labels = [...(this.labels.get(id) ?? [])]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([query, count]) => ({ query, count, heldBack: isHeldBack(query) }));
    const words = [...wordsOf(text), ...labels.map(({ query }) => query)];
    const postings = WORDS.map((word) => words.flatMap((other, i) => (other === word ? [i] : [])));
    const rows = this.settings.guides.includes('sizes')
      ? { sizes: [text.length] }
      : { lengths: passages.map(({ length }) => length) };
    return { title, text, passages, labels, postings, rows };
  }

  async compare(earlier) {
    const content = await contentOf(this.reader.corpus, WORDS);
    expect(Object.keys(content)).to.have.members([...this.documents.keys()]);
    const names = new Map();
    for (const { id, title, text, passages, labels, postings, rows } of Object.values(content)) {
      const found = { title, text, labels, rows, passages: passages.map((passage) => passage.text) };
      found.postings = WORDS.map((word) => postings.get(word) ?? []);
      expect(found, id).to.deep.equal(this.expected(this.documents.get(id)));
      const own = passages.map(({ identifiers }) => identifiers[0].name);
      names.set(text, own);
      if (earlier.has(text)) expect(own, `the names of ${id}`).to.deep.equal(earlier.get(text));
    }
    const all = [...names.values()].flat();
    expect(new Set(all).size).to.equal(all.length);
    const labels = Object.values(content).flatMap((document) => document.labels).length;
    expect(await this.reader.indexer.status()).to.include({
      documents: names.size,
      passages: all.length,
      labels,
    });
    return names;
  }
}

describe('an index against a plain model', () => {
  const at = useTemporaryFolder();
  const seeds = Array.from({ length: Number(process.env.PDMR_TEST_SEEDS ?? 2) }, (_, i) => i + 1);

  for (const seed of seeds) {
    it(`agrees after every random change (seed ${seed})`, async () => {
      const random = createRandom(seed);
      const simulation = new Simulation(at, random);
      await simulation.add();
      let names = new Map();
      for (let step = 0; step < 50; step++) {
        const action = pick(['add', 'remove', 'changeFiles', 'changeFiles', 'label', 'reopen'], random);
        await simulation[action]();
        names = await simulation.compare(action === 'reopen' ? new Map() : names);
      }
      expect(await simulation.writer.indexer.check()).to.deep.equal({ ok: true, problems: [] });
    });
  }
});
