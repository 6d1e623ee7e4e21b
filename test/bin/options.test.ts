import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { parseDuration, parseFilter } from '../../bin/options/parse.js';
import { settingsFrom } from '../../bin/options/settings.js';
import { wrap } from '../../bin/output/format.js';
import { trecLines } from '../../bin/output/results.js';
import { printable } from '../../bin/output/terminal.js';

describe('flags', () => {
  const settings = (flags, file = {}) =>
    settingsFrom(flags, file, { index: join(tmpdir(), `pdmr-none-${process.pid}`) });
  const failure = (flags) => settings(flags).then(String, (error) => error.message);

  it('reads lengths of time', () => {
    expect(['90s', '5m', '1h30m', '0.5h'].map(parseDuration)).to.deep.equal([90, 300, 5400, 1800]);
    for (const text of ['', '5', '0s', '-1m', '30m1h']) expect(() => parseDuration(text)).to.throw('90s');
  });

  it('gathers the values of a repeated filter key', () => {
    expect(parseFilter(['a=1', 'constructor=x=y', 'a=2'])).to.deep.equal({
      a: ['1', '2'],
      constructor: ['x=y'],
    });
  });

  it("keeps a config file's options only for the plugin that they belong to", async () => {
    const file = { identifier: { name: 'tc-id', options: { titleTokens: 4 } } };
    expect(await settings({ identifier: 'tc-id' }, file)).to.deep.equal(file);
    expect(await settings({ identifier: 'pt-id' }, file)).to.deep.equal({
      identifier: { name: 'pt-id', options: {} },
    });
  });

  it('sets options and settings', async () => {
    const input = await settings({
      set: ['identifier.titleTokens=4', 'search.aggregate=max', 'guides.bm25.k1=1'],
    });
    expect(input.identifier).to.deep.include({ options: { titleTokens: 4 } });
    expect(input.search).to.deep.equal({ aggregate: 'max' });
    expect(input.guides).to.deep.equal([
      { name: 'bm25', options: { k1: 1 } },
      { name: 'dense', options: {} },
      { name: 'known-queries', options: {} },
    ]);
    expect(await failure({ set: ['nope.x=1'] })).to.include('GROUP.OPTION');
  });

  it('gives the LLM flags to each stage that uses an LLM, be it by flag or by preset', async () => {
    const input = await settings({ preset: 'paper', generator: 'llm', 'llm-model': 'small' });
    for (const stage of ['segmentation', 'generator'])
      expect(input[stage].options).to.deep.equal({ model: 'small' });
    expect(await failure({ 'llm-model': 'small' })).to.include('No stage uses an LLM');
  });
});

describe('output', () => {
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom(' ', '\x1b', '\x9b', '\n'), fc.string({ unit: 'binary', maxLength: 3 })),
    size: 'medium',
  });

  it('lets no control character through, and wraps without losing text', () => {
    const property = fc.property(text, (raw) => {
      const line = printable(raw).replace(/\s+/g, ' ');
      expect(printable(raw)).not.to.match(/\p{Cc}/u);
      expect(wrap(line, 10).join('').replaceAll(' ', '')).to.equal(line.replaceAll(' ', ''));
    });
    fc.assert(property, { seed: 1 });
  });

  it('keeps a TREC line to six fields', () => {
    expect(trecLines('q 1', [{ id: 'my notes.md', score: -1.5 }])).to.deep.equal([
      'q%201 Q0 my%20notes.md 1 -1.5 pdmr-engine',
    ]);
  });
});
