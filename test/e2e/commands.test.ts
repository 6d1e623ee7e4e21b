import { readFileSync, rmSync } from 'node:fs';
import { expect } from 'chai';
import { jsonLines, NOTES, Sandbox } from '../support/cli.js';

describe('the commands', () => {
  let box, first;

  before(async () => {
    box = new Sandbox({
      ...NOTES,
      'set/queries.jsonl': jsonLines([
        { _id: 'q1', text: 'patch a puncture' },
        { _id: 'q2', text: 'steep the leaves' },
        { _id: 'q3', text: 'inner tube' },
      ]),
      'set/qrels/train.tsv': 'query-id\tcorpus-id\tscore\nq3\tnotes/bike.md\t1\n',
      'set/qrels/test.tsv': 'query-id\tcorpus-id\tscore\nq1\tnotes/bike.md\t1\nq2\tnotes/tea.md\t1\n',
    });
    first = await box.ok('index', 'notes', '--config', 'tiny.json', '--labels', 'set', '--steps', '3');
  });

  it('commits the documents before it trains, and shows progress in plain lines', () => {
    expect(first.stdout).to.match(/3 added[^]*Trained for 3 steps/);
    expect(first.stderr).to.match(
      /searched now\. Ctrl-C is safe[^]*step \d\/3, loss [\d.]+, \d+ examples\/s, \w+ left/,
    );
    expect(first.stderr).not.to.include('\x1b');
  });

  it('neither indexes nor trains where nothing changed', async () => {
    const result = await box.json('index');
    expect(result).to.include({ added: 0, updated: 0, removed: 0, unchanged: 3, skipped: 0 });
    expect(result.training.steps).to.equal(0);
  });

  it('prints the title, the passage and its identifier', async () => {
    const { stdout } = await box.ok('query', 'steep', 'the', 'leaves', '-k', '1', '--explain');
    expect(stdout).to.match(
      /^1\. Green tea\n[^]*two minutes[^]*identifier: Green tea.*Steeping[^]*bm25: [^]*model: /,
    );
  });

  it('filters inside the search, and says when nothing matches well', async () => {
    const { stdout, stderr } = await box.ok('query', '--filter', 'team=kitchen', 'zebra');
    expect(stdout.match(/^\d+\. .*/gm)).to.deep.equal(['1. Green tea']);
    expect(stderr).to.include('Nothing matches well');
  });

  it('answers a file of queries as a TREC run', async () => {
    const { stdout } = await box.ok('query', '--queries', 'set/queries.jsonl', '-k', '2', '--format', 'trec');
    expect(stdout).to.match(
      /^q1 Q0 notes\/bike\.md 1 \S+ pdmr-engine\n(q\d Q0 \S+ [12] \S+ pdmr-engine\n){5}$/,
    );
  });

  it('evaluates three rankings on seen and unseen queries, and writes a run', async () => {
    const { stdout } = await box.ok('eval', 'set', '--run', 'run.txt');
    for (const ranking of ['model', 'guides', 'both']) {
      expect(stdout).to.match(new RegExp(`${ranking} +all +2 .*\n.*95%.*\n.* seen +1 .*\n.* unseen +1 `));
    }
    expect(readFileSync(box.path('run.txt'), 'utf8')).to.match(
      /^q1 Q0 notes\/bike\.md 1 \S+ pdmr-engine-both\n/,
    );
  });

  it('shows a document, the status and a clean check, with no tensor code loaded', async () => {
    box.write({ 'hooks.mjs': NO_TENSORS, 'register.mjs': REGISTER });
    const guarded = Object.assign(Object.create(box), {
      env: { ...box.env, NODE_OPTIONS: '--import ./register.mjs' },
    });
    const [shown, status, check, help] = await Promise.all([
      guarded.json('show', 'notes/bike.md'),
      guarded.json('status'),
      box.json('check'),
      guarded.ok('--help'),
    ]);
    const [passage] = shown.passages;
    expect(shown.text.slice(passage.start, passage.end)).to.equal(passage.text);
    expect(status).to.include({ documents: 3, untrained: 0 });
    expect(check).to.deep.include({ ok: true, problems: [] });
    expect(help.stdout).to.include('query');
  });

  it('is quiet when its reader leaves', async () => {
    const { child, done } = box.start(['show', 'notes/tea.md']);
    child.stdout.destroy();
    expect(await done).to.include({ code: 0, stderr: '' });
  });

  it('exports a snapshot that outlives a removal', async () => {
    await box.ok('export', '--snapshot', 'copy');
    expect(await box.json('remove', 'notes/bike.md')).to.deep.equal({ removed: 1 });
    const [now, then] = await Promise.all([box.ids('puncture'), box.ids('puncture', '--index', 'copy')]);
    expect(now).to.have.members(['notes/tea.md', 'notes/tax.txt']);
    expect(then[0]).to.equal('notes/bike.md');
  });

  it('counts changes in a dry run without making them', async () => {
    rmSync(box.path('notes/tax.txt'));
    expect(await box.json('index', '--dry-run')).to.include({ removed: 1 });
    expect((await box.json('show', 'notes/tax.txt')).text).to.include('receipt');
  });
});

describe('the default models', () => {
  it('index, train and find a paraphrase', async function () {
    this.timeout(900_000); // The first run downloads them.
    const box = new Sandbox(NOTES);
    expect((await box.json('index', 'notes', '--steps', '2')).training).to.include({
      steps: 2,
      finished: true,
    });
    box.env.HF_HUB_OFFLINE = '1';
    expect((await box.ids('how do I mend my bicycle wheel?'))[0]).to.equal('notes/bike.md');
  });
});

const REGISTER = `import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);`;
const NO_TENSORS = `export function resolve(name, context, next) {
  if (/^(@tensorflow|onnx|openai|tokenizers)/.test(name)) throw new Error('loaded ' + name);
  return next(name, context);
}`;
