import { expect } from 'chai';
import { createTestContext } from '../../../core/plugin-host/conformance.js';
import { PluginHost } from '../../../core/plugin-host/host.js';
import { resolveSettings } from '../../../core/settings/resolve.js';
import { builtInPlugins } from '../../../plugins/index.js';
import { failureOf, sampleSettings } from '../../support/plugins.js';

const host = new PluginHost(builtInPlugins(), () => createTestContext());
const presets = {
  default: sampleSettings(),
  other: sampleSettings({ preset: 'other', backbone: 'big/t5', guides: [] }),
};
const resolve = (input, remembered) => resolveSettings(input, remembered, presets, host);

describe('resolveSettings', () => {
  it("starts from the default preset, fills in plugins' defaults and leaves the preset alone", () => {
    expect(resolve().identifier).to.eql({ name: 'tc-id', options: { titleTokens: 12, passageTokens: 6 } });
    resolve({ training: { batchSize: 8 } });
    expect(presets.default).to.eql(sampleSettings());
  });

  it('keeps remembered overrides under the same preset and drops them under another', () => {
    const remembered = resolve({ identifier: 'rnid', training: { batchSize: 8 } });
    expect(resolve({ preset: 'default', backbone: undefined }, remembered)).to.eql(remembered);
    expect(resolve({ preset: 'other' }, remembered)).to.eql(resolve({ preset: 'other' }));
  });

  it('adjusts the chosen plugin by options, and leaves it as it is when it is named again', () => {
    const remembered = resolve({ identifier: { options: { titleTokens: 3 } } });
    const optionsAfter = (identifier) => resolve({ identifier }, remembered).identifier.options;
    expect(optionsAfter({ options: { passageTokens: 2 } })).to.eql({ titleTokens: 3, passageTokens: 2 });
    expect(optionsAfter('tc-id')).to.eql({ titleTokens: 3, passageTokens: 6 });
    expect(optionsAfter({ name: 'single-id', options: {} })).to.eql({ titleTokens: 12 });
  });

  it('turns the filter and guides on and off', () => {
    const on = resolve({
      filter: 'cross-encoder',
      guides: ['dense', { name: 'bm25', options: { weight: 2 } }],
    });
    expect([on.filter.name, on.guides[1].options.weight]).to.eql(['cross-encoder', 2]);
    expect(resolve({ filter: null, guides: [] }, on)).to.deep.include({ filter: null, guides: [] });
  });

  it('does not look up a remembered plugin that the input leaves alone', async () => {
    const remembered = sampleSettings({ identifier: { name: 'gone', options: { a: 1 } } });
    expect(resolve({ alignment: 'all-passages' }, remembered).identifier).to.eql(remembered.identifier);
    expect((await failureOf(() => resolve({ identifier: 'gone' }))).code).to.equal('UNKNOWN_PLUGIN');
  });

  const llm = (baseUrl) => ({ segmentation: { name: 'llm', options: { baseUrl } } });
  const refused = [
    [[], /settings as an object/],
    [{ identifer: 'rnid' }, /Unknown key "identifer".*identifier/],
    [{ preset: 'constructor' }, /Known presets: default, other/],
    [{ backbone: ' ' }, /"backbone" must not be empty/],
    [{ training: { batchSize: 1.5 } }, /"training.batchSize" must be a whole number/],
    [{ training: { learningRate: '1e-3' } }, /must be a number/],
    [{ training: { learningRate: Infinity } }, /must be a number/],
    [{ training: { epochs: 0 } }, /above 0, or null/],
    [{ search: { aggregate: 'mean' } }, /one of max, sum/],
    [{ model: { softmax: 'vocabulary' } }, /"model.branchTokensOnly" needs/],
    [{ model: null }, /as an object/],
    [{ guides: 'bm25' }, /must be a list/],
    [{ guides: ['bm25', 'bm25'] }, /twice/],
    [{ filter: { options: {} } }, /needs a plugin's name/],
    [{ loss: null }, /plugin's name/],
    [
      { identifier: { options: { titleTokens: 0 } } },
      /"titleTokens" of identifier plugin "tc-id" must be at least 1/,
    ],
    [{ segmentation: { name: 'llm', options: { apiKey: 'hunter2' } } }, /Unknown key "apiKey"/],
    [llm('localhost:8000'), /http or https URL/],
    [llm('http://me:hunter2@localhost/v1'), /no user, password or query/],
    [llm('http://localhost/v1?key=hunter2'), /no user, password or query/],
  ];
  for (const [input, message] of refused) {
    it(`refuses ${JSON.stringify(input)}`, async () => {
      const error = await failureOf(() => resolve(input));
      expect(error.code).to.equal('BAD_CONFIG');
      expect(error.message)
        .to.match(message)
        .and.not.match(/\n|hunter2/);
    });
  }
});
