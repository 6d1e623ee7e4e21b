import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { withEngine } from '../bench/support.js';
import { jsonLines, Sandbox } from '../support/cli.js';
import { answersOf, page, pages, QUERIES, quickSettings } from '../support/small-corpus.js';
import { tinyBackbone } from '../support/tiny-backbone.js';

const DOCUMENTS = pages(6);

const KINDS = {
  'the format marker': /^pdmr-index\.json$/,
  'the commit file': /^COMMIT$/,
  'a database table': /^db.*\.ldb$/,
  "the database's log": /^db.*\.log$/,
  "the database's manifest": /^db.MANIFEST/,
  "the database's pointer": /^db.CURRENT$/,
  "a lock's manifest": /^locks.*MANIFEST/,
  'the training state': /^files.*state/,
  'the graphs': /^files.*graphs/,
  'the tokenizer': /^files.*tokenizer/,
  'the edge vectors': /^files.*edges/,
  'the term table': /^files.*terms/,
};

const HARMS = {
  'a flipped byte': (bytes) => bytes.map((byte, at) => (at === bytes.length >> 1 ? byte ^ 0x10 : byte)),
  'a cut': (bytes) => bytes.subarray(0, bytes.length >> 1),
};

const READS = [
  ...['model', 'guides', 'both'].map((ranking) => (engine) => answersOf(engine, ranking)),
  (engine) => Promise.all(DOCUMENTS.map(({ id }) => engine.get(id))),
  async (engine) => ({ ...(await engine.status()), bytes: 0 }),
];

describe('damage to a trained index is reported or changes no answer, and can be repaired', () => {
  const expected = [];
  let sandbox;
  let copies = 0;

  function copy() {
    const index = sandbox.path(`copy-${copies++}`);
    cpSync(sandbox.path('sound'), index, { recursive: true });
    return index;
  }

  before(async () => {
    sandbox = new Sandbox({ 'pages.jsonl': jsonLines(DOCUMENTS) });
    const options = { index: sandbox.path('sound'), settings: quickSettings(tinyBackbone()), threads: 1 };
    await withEngine(options, async (engine) => {
      await engine.index([sandbox.path('pages.jsonl')], {
        labels: [{ query: QUERIES[1], document: 'page-2' }],
      });
      await engine.train({ steps: 2, seed: 1 });
    });
    // The last change stays in the database's log until the index is next opened.
    await withEngine(options, (engine) => engine.add([page(9)]));
    await withEngine({ index: copy(), threads: 1 }, async (engine) => {
      for (const read of READS) expected.push(await read(engine));
    });
  });

  for (const [kind, pattern] of Object.entries(KINDS)) {
    for (const [name, harm] of Object.entries(HARMS)) {
      it(`${name} in ${kind}`, async () => {
        const index = copy();
        const [file] = readdirSync(index, { recursive: true, encoding: 'utf8' })
          .filter((path) => pattern.test(path))
          .map((path) => join(index, path))
          .sort((a, b) => statSync(b).size - statSync(a).size);
        expect(statSync(file).size, file).to.be.above(0);
        writeFileSync(file, harm(readFileSync(file)));

        await withEngine({ index, threads: 1 }, async (engine) => {
          let isReported = false;
          for (const [at, read] of READS.entries()) {
            await read(engine).then(
              (answer) => expect(answer).to.deep.equal(expected[at]),
              (error) => {
                expect(error.code, error.stack).to.equal('INDEX_DAMAGED');
                isReported = true;
              },
            );
          }
          const { ok } = await engine.check();
          if (isReported || file.startsWith(join(index, 'files'))) expect(ok, 'check passes').to.equal(false);

          const { lost = [] } = await engine.check({ repair: true });
          expect((await engine.check()).problems).to.deep.equal([]);
          if (lost.length === 0) {
            for (const [at, read] of READS.entries()) expect(await read(engine)).to.deep.equal(expected[at]);
          }
          await engine.index([sandbox.path('pages.jsonl')]);
          const { results } = await engine.search(QUERIES[0], { k: 100 });
          expect(results.map(({ id }) => id)).to.include.members(DOCUMENTS.map(({ id }) => id));
        });
      });
    }
  }
});
