import { expect } from 'chai';
import { checkPlugin, PLUGIN_KINDS } from '../../index.js';

describe('the plugins that users start from', () => {
  const modules = [
    ...PLUGIN_KINDS.map((kind) => [kind, `bin/templates/${kind}.js`]),
    ['identifier', 'examples/multiview/index.js'],
  ];
  for (const [kind, path] of modules) {
    it(`${path} passes the conformance suite`, async () => {
      const { default: plugin } = await import(`../../${path}`);
      const checks = await checkPlugin(plugin);
      expect(plugin.kind).to.equal(kind);
      expect(checks).not.to.be.empty;
      expect(checks.filter(({ ok }) => !ok)).to.deep.equal([]);
    });
  }
});
