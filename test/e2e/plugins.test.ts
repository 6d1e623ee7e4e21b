import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'chai';
import { NOTES, ROOT, RUN, Sandbox } from '../support/cli.js';

/** Built-in plugins under other names, which log each call that does real work. */
const SPIES = `
import { appendFileSync } from 'node:fs';
import { builtInPlugins, createTestContext } from ${JSON.stringify(join(ROOT, 'dist', 'index.js'))};
const spy = (name, watch) => {
  const plugin = builtInPlugins().find((other) => other.name === name);
  return { ...plugin, name: name + '-spy', apply(hooks, options, context) {
    plugin.apply(hooks, options, watch(hooks, () => appendFileSync('calls.log', name + '\\n')) ?? context);
  } };
};
export default [
  spy('structural', (hooks, log) => void hooks.segmentation.tap('spy', () => log())),
  spy('dense', (hooks, log) => ({ report() {}, signal() {}, models: { ...createTestContext().models, embedder: async () => ({
    dimensions: 2,
    embed: async (texts) => (log(), texts.map(() => Float32Array.of(1, 0))),
  }) } })),
];`;

describe('plugins', () => {
  it('creates, tests, installs and uses an identifier, then switches without segmenting or embedding', async () => {
    const box = new Sandbox({ ...NOTES, 'spies.mjs': SPIES });
    const tiny = JSON.parse(readFileSync(box.path('tiny.json'), 'utf8'));
    const spied = {
      ...tiny,
      plugins: ['spies.mjs'],
      segmentation: 'structural-spy',
      guides: ['bm25', 'dense-spy'],
    };
    box.write({ 'spied.json': JSON.stringify(spied) });
    const config = ['--config', 'spied.json'];
    const calls = () => readFileSync(box.path('calls.log'), 'utf8');
    const identifier = async () =>
      (await box.json('query', 'patch a puncture', ...config)).results[0].passage.identifier;

    await box.ok('plugins', 'create', 'my-ids', '--kind', 'identifier');
    expect(await box.json('plugins', 'test', './my-ids')).to.include({ ok: true });
    expect(await box.json('plugins', 'install', './my-ids')).to.include({ package: 'my-ids' });
    await box.ok('index', './notes', '--identifier', 'my-ids', '--steps', '2', ...config);
    expect(await identifier()).to.include('Lever the tyre');

    await box.ok('plugins', 'uninstall', 'my-ids');
    const missing = await box.run('index', ...config);
    expect([missing.code, missing.stderr.includes('plugins install my-ids')], missing.stderr).to.deep.equal([
      2,
      true,
    ]);

    const before = calls();
    expect(before).to.include('structural').and.include('dense');
    await box.ok('index', '--identifier', 'single-id', '--rebuild', '--steps', '2', ...config);
    expect(calls()).to.equal(before);
    expect(await identifier()).to.equal('Flat tyres');
  });

  it('installs from a git URL, links a folder and refuses a name that is taken', async () => {
    const box = new Sandbox();
    await Promise.all(
      ['from-git', 'linked'].map((name) => box.ok('plugins', 'create', name, '--kind', 'loss')),
    );
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
        cwd: box.path('from-git'),
        stdio: 'pipe',
      });
    git('init');
    git('add', '.');
    git('commit', '--no-gpg-sign', '-m', 'Start');
    await box.ok('plugins', 'install', `git+file://${box.path('from-git')}`);
    await box.ok('plugins', 'link', 'linked');

    const source = readFileSync(box.path('linked/index.js'), 'utf8');
    box.write({
      'linked/index.js': source.replace("'0.1.0'", "'0.2.0'"),
      'twin/index.js': source,
      'twin/package.json': JSON.stringify({ name: 'twin', version: '1.0.0', type: 'module', oclif: {} }),
    });
    expect((await box.run('plugins', 'link', 'twin')).stderr).to.include(
      'already a loss plugin named "linked"',
    );
    const { plugins } = await box.json('plugins', 'list');
    const outside = plugins
      .filter(({ builtIn }) => !builtIn)
      .map(({ name, version }) => `${name}@${version}`);
    expect(outside).to.have.members(['from-git@0.1.0', 'linked@0.2.0']);
  });

  it('runs the code of the plugin guide', async () => {
    const corpus = Object.entries(NOTES).map(([path, text]) => [path.replace('notes', 'corpus'), text]);
    const box = new Sandbox({ ...Object.fromEntries(corpus), 'package.json': '{"type": "module"}' });
    cpSync(join(ROOT, 'examples'), box.path('examples'), { recursive: true });
    mkdirSync(box.path('node_modules/.bin'), { recursive: true });
    symlinkSync(ROOT, box.path('node_modules/pdmr-engine'));
    symlinkSync(RUN, box.path('node_modules/.bin/pdmr-engine'));
    box.env.PATH = box.path('node_modules/.bin') + delimiter + box.env.PATH;
    await box.ok('index', 'corpus', '--config', 'tiny.json', '--no-train');

    const guide = readFileSync(join(ROOT, 'docs', 'plugins.md'), 'utf8');
    for (const [, language, file, code] of guide.matchAll(/^```(\w+)(?: title="(.+)")?\n([^]*?)^```/gm)) {
      if (language === 'sh') {
        const result = await box.start(['-ec', code], ['sh']).done;
        expect(result.code, code + result.stdout + result.stderr).to.equal(0);
      } else box.write({ [file]: code });
    }
    await box.ok('train', '--steps', '2');
    const { results } = await box.json('query', 'puncture', '--ranking', 'model');
    expect(results).to.have.length(3);
    for (const { passage } of results) expect(passage.identifier).to.match(/^(title|keywords|query)/);
  });
});
