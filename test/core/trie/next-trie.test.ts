import { expect } from 'chai';
import fc from 'fast-check';
import { nextTrie } from '../../../core/training/next-trie.js';
import { nameHash, tokensInto, tokensTo, trieOf } from '../../../core/trie/trie.js';
import { recipeFor } from '../../support/models.js';
import { tinyBackbone } from '../../support/tiny-backbone.js';

const AWKWARD_TITLES = [
  'Fees',
  'Fees',
  'Fees due',
  '',
  '日本語',
  'Ελληνικά',
  '{}',
  'a </s> b',
  'a <extra_id_0> b',
  'a',
];

function documentOf(number, title, headings) {
  const identifiers = headings.map(([key, text]) => ({
    name: nameHash(`${key}`),
    parts: [{ text: title, namesDocument: true }, { text }],
  }));
  return { number, document: { id: `d${number}` }, identifiers };
}

function pathsOf(content) {
  const trie = trieOf(content);
  const leaves = [...content.nodes.keys()].filter((node) => trie.node(node).name !== undefined);
  return new Map(
    leaves.map((leaf) => [`${trie.node(leaf).document} ${trie.node(leaf).name}`, `${tokensTo(trie, leaf)}`]),
  );
}

/** Each edge's id, by the path up to and including its first token. */
function edgesOf(content) {
  const trie = trieOf(content);
  return new Map(
    content.nodes
      .slice(1)
      .map(({ parent, edgeId }, index) => [
        `${[...tokensTo(trie, parent), tokensInto(trie, index + 1)[0]]}`,
        edgeId,
      ]),
  );
}

describe('the next trie', () => {
  let vocabulary;
  before(async () => (vocabulary = await recipeFor(tinyBackbone(), 'default')));

  it('gives every identifier a path of its own, and keeps paths and edge ids through any change', async () => {
    const heading = fc.tuple(fc.nat(5), fc.constantFrom(...AWKWARD_TITLES));
    const headings = fc.uniqueArray(heading, { selector: ([key]) => key, minLength: 1, maxLength: 4 });
    const corpus = fc.uniqueArray(fc.tuple(fc.nat(19), headings), {
      selector: ([number]) => number,
      minLength: 1,
      maxLength: 20,
      size: 'max',
    });
    const property = fc.asyncProperty(fc.array(corpus, { minLength: 2, maxLength: 4 }), async (corpora) => {
      let previous;
      for (const entries of corpora) {
        const documents = entries.map(([number, own]) =>
          documentOf(number, AWKWARD_TITLES[number % AWKWARD_TITLES.length], own),
        );
        const next = await nextTrie(documents, vocabulary, previous);
        const [paths, edges] = [pathsOf(next), edgesOf(next)];
        expect(new Set(paths.values()).size).to.equal(
          documents.flatMap(({ identifiers }) => identifiers).length,
        );
        expect(new Set(edges.values()).size).to.equal(edges.size);
        if (!previous) expect(trieOf(next).mostRoutes).to.equal(1);
        for (const [identifier, path] of previous ? pathsOf(previous) : []) {
          if (!paths.has(identifier)) continue;
          expect(paths.get(identifier)).to.equal(path);
          for (const [start, id] of edgesOf(previous))
            if (`${path},`.startsWith(`${start},`)) expect(edges.get(start)).to.equal(id);
        }
        previous = next;
      }
    });
    await fc.assert(property, { seed: 11, numRuns: 60 });
  });

  it("files a document's new passage under the numbered title that it already has", async () => {
    const first = await nextTrie(
      [0, 1].map((number) => documentOf(number, 'Fees', [[0, 'old']])),
      vocabulary,
    );
    const second = await nextTrie(
      [
        documentOf(1, 'Fees', [
          [0, 'old'],
          [1, 'new'],
        ]),
      ],
      vocabulary,
      first,
    );
    const trie = trieOf(second);
    const titles = trie
      .leavesOf(1)
      .map((leaf) => tokensTo(trie, leaf))
      .map((path) => path.slice(0, path.indexOf(vocabulary.tokenizer.sentinels[0])));
    expect(titles[1]).to.deep.equal(titles[0]);
    expect([...second.disturbed]).to.deep.equal([1]);
  });

  it('numbers thousands of equal titles with paths that grow by the logarithm', async () => {
    const content = await nextTrie(
      Array.from({ length: 2000 }, (_, number) => documentOf(number, 'x', [[0, 'y']])),
      vocabulary,
    );
    const lengths = [...pathsOf(content).values()].map((path) => path.split(',').length);
    expect(Math.max(...lengths) - Math.min(...lengths)).to.equal(3);
  });

  it('never turns text into an end or separator token', async () => {
    const { tokenizer } = await recipeFor('google/flan-t5-small', 'default');
    for (const tokens of await tokenizer.encode(['a </s> b', '＜/s＞', 'x<extra_id_0>', '<pad>'], 20)) {
      expect(tokens).to.not.be.empty;
      expect(tokens.filter((token) => token <= 1 || token >= 32000)).to.deep.equal([]);
    }
  });
});
