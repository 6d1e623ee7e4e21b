import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { checkAblationConfig } from '../../../core/evaluation/ablation/config.js';
import { resolveGrid } from '../../../core/evaluation/ablation/grid.js';
import { ablate, builtInPlugins, PRESETS } from '../../../index.js';
import { SMALL_PAPER, writeSmallBeir } from '../../support/small-beir.js';
import { tinyBackbone } from '../../support/tiny-backbone.js';

describe('ablate', () => {
  const folder = mkdtempSync(join(tmpdir(), 'pdmr-ablate-'));
  const [data, out] = [writeSmallBeir(join(folder, 'beir')), join(folder, 'out')];
  const failureOf = (promise) =>
    promise.then(
      () => expect.fail('It was not refused.'),
      (error) => error,
    );
  after(() => rmSync(folder, { recursive: true, force: true }));

  let generated = 0;
  const counting = {
    ...{
      name: 'counting',
      kind: 'generator',
      version: '1',
      apiVersion: 1,
      outputVersion: 1,
      description: 'Counts.',
    },
    apply: (hooks) =>
      hooks.queryGenerate.tapPromise('counting', async ({ document }) => (generated++, [document.title])),
  };
  const grid = {
    title: '<b>Grid</b>',
    base: { ...SMALL_PAPER, backbone: tinyBackbone(), generator: 'counting' },
    groups: [
      {
        name: 'ids',
        cells: [{ name: 'tc-id' }, { name: 'a|b', labels: true, settings: { identifier: 'pt-id' } }],
      },
      {
        name: 'again',
        cells: [{ name: 'same', settings: { identifier: 'tc-id' }, published: { NQ: 53.6 } }],
      },
    ],
  };
  const plans = [];
  const onProgress = (event) => event.type === 'plan' && plans.push(event.firstStep);
  const run = (options = {}, config = grid) =>
    ablate(config, {
      data,
      out,
      steps: 3,
      depth: 10,
      threads: 1,
      device: 'cpu',
      plugins: [counting],
      onProgress,
      ...options,
    });
  beforeEach(() => (plans.length = 0));

  it('resumes a stopped run from its own checkpoint, and shows the cells still to come', async () => {
    const stop = new AbortController();
    const stopped = run({ signal: stop.signal, onProgress: ({ type }) => type === 'step' && stop.abort() });
    expect((await failureOf(stopped)).code).to.equal('ABORTED');
    const { groups } = await run({ only: ['tc-id'] });
    expect(plans).to.deep.equal([1]);
    expect(groups[0].cells[0].runs[0]).to.include({ steps: 3, examples: 24 });
    expect(groups[0].cells[1].runs).to.deep.equal([]);
    expect(groups[1].cells[0].figures).to.deep.equal(groups[0].cells[0].figures);
  });

  it('splits the rest between two callers, shares generated queries, and keeps no checkpoint', async () => {
    await Promise.all([run({ seeds: 2 }), run({ seeds: 2 })]);
    const { groups } = await run({ seeds: 2 });
    expect(plans).to.deep.equal([0, 0, 0]);
    expect(generated).to.equal(24);
    expect(readdirSync(join(out, 'work'))).to.deep.equal([]);
    const [first, second] = groups[0].cells.map(({ figures }) => figures.model['MRR@10']);
    expect(second.mean).to.be.closeTo((second.bySeed[0] + second.bySeed[1]) / 2, 1e-9);
    expect(second.difference.mean).to.be.closeTo(second.mean - first.mean, 1e-9);
    expect(second.mean).to.be.within(...second.interval);
  });

  it('writes reports that keep names as text and have no MRR@100 at depth 10', () => {
    const [markdown, html, json] = ['results.md', 'report.html', 'results.json'].map((name) =>
      readFileSync(join(out, name), 'utf8'),
    );
    expect(markdown).to.include('| a\\|b | yes |').and.include('| 53.60 |');
    expect(html)
      .to.include('<circle')
      .and.not.match(/<b>|<script|src=|href=|NaN/);
    expect(markdown + html + json).to.not.include('MRR@100');
  });

  it('does not reuse results after the data has changed', async () => {
    appendFileSync(join(data, 'corpus.jsonl'), '{"_id":"new","title":"mill","text":"A mill grinds."}\n');
    const { groups } = await run({ only: ['again'] });
    expect(plans).to.deep.equal([0]);
    expect(groups[0].cells[1].runs).to.deep.equal([]);
  });

  it('refuses a mistake anywhere in the grid before it trains', async () => {
    const withCell = (cell) => ({ ...grid, groups: [...grid.groups, { name: 'last', cells: [cell] }] });
    const refusals = [
      [{}, withCell({ name: 'x', settings: { loss: 'nope' } }), 'last/x'],
      [{}, withCell({ name: 'x', setting: {} }), 'groups.2.cells.0'],
      [{ only: ['nope'] }, grid, 'ids/tc-id'],
      [{ out: join(data, 'out') }, grid, 'inside the data set'],
      [{ out: folder }, grid, 'not empty'],
    ];
    for (const [options, config, words] of refusals)
      expect((await failureOf(run(options, config))).message).to.include(words);
    expect(plans).to.deep.equal([]);
  });

  it('has ready grids for the paper, every identifier and every loss', async () => {
    const cellsOf = async (name) => {
      const text = readFileSync(new URL(`../../../examples/ablations/${name}.yaml`, import.meta.url), 'utf8');
      return resolveGrid(await checkAblationConfig(parse(text)), builtInPlugins(), PRESETS);
    };
    expect(new Set((await cellsOf('paper')).map(({ key }) => key)).size).to.equal(8);
    for (const [name, kind] of [
      ['identifiers', 'identifier'],
      ['losses', 'loss'],
    ]) {
      const builtIn = builtInPlugins().filter((plugin) => plugin.kind === kind);
      expect((await cellsOf(name)).map(({ settings }) => settings[kind].name)).to.have.members(
        builtIn.map((plugin) => plugin.name),
      );
    }
  });
});
