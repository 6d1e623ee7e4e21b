import { expect } from 'chai';
import { jsonLines, Sandbox } from '../support/cli.js';

const HOSTILE = '\x1b]0;owned\x07\x9b2J\u202e';
const TITLES = [
  'Same',
  'Same',
  '',
  '',
  'Set',
  'Set theory',
  '東京',
  '大阪',
  'Αθήνα',
  '{}',
  'a </s> b',
  HOSTILE,
];
const DOCUMENTS = TITLES.map((title, i) => ({
  id: title === HOSTILE ? HOSTILE : `d${i}`,
  title,
  text: `This page is about marker${i} and nothing else.${title === HOSTILE ? HOSTILE : ''}`,
}));

describe('awkward titles', () => {
  let box;

  before(async () => {
    const queries = DOCUMENTS.map((_, i) => ({ id: `q${i}`, text: `marker${i}` }));
    box = new Sandbox({ 'corpus.jsonl': jsonLines(DOCUMENTS), 'queries.jsonl': jsonLines(queries) });
    await box.ok('index', 'corpus.jsonl', '--config', 'tiny.json', '--steps', '2');
  });

  it('finds each document under its own title', async () => {
    const { queries } = await box.json('query', '--queries', 'queries.jsonl', '-k', '1');
    const found = queries.map(({ results: [{ id, title }] }) => ({ id, title }));
    expect(found).to.deep.equal(DOCUMENTS.map(({ id, title }) => ({ id, title })));
  });

  it('gives each its own identifier, which the model alone can reach', async () => {
    const { results } = await box.json('query', 'page', '-k', '50', '--ranking', 'model');
    expect(results.map(({ id }) => id)).to.have.members(DOCUMENTS.map(({ id }) => id));
    expect(new Set(results.map(({ passage }) => passage.identifier)).size).to.equal(DOCUMENTS.length);
  });

  it('sends no control sequence to the terminal', async () => {
    const commands = [
      ['query', 'marker11', '--explain'],
      ['show', HOSTILE],
      ['show', HOSTILE, '--json'],
    ];
    for (const { stdout } of await Promise.all(commands.map((args) => box.ok(...args)))) {
      expect(stdout.replaceAll('\n', ''))
        .to.include('owned')
        .and.not.match(/[\p{Cc}\u202e]/u);
    }
  });

  it('works with a corpus of one document', async () => {
    const single = new Sandbox({ 'one.jsonl': jsonLines(DOCUMENTS.slice(0, 1)) });
    await single.ok('index', 'one.jsonl', '--config', 'tiny.json', '--steps', '2');
    expect(await single.ids('marker0')).to.deep.equal(['d0']);
  });
});
