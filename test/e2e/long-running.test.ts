import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { NOTES, Sandbox } from '../support/cli.js';

describe('long-running commands', () => {
  let running;
  afterEach(() => running?.child.kill('SIGKILL'));

  it('saves a checkpoint on Ctrl-C, and train finishes the plan', async () => {
    const box = new Sandbox(NOTES);
    const plan = ['--steps', '120', '--set', 'training.batchSize=8'];
    running = box.start(['index', 'notes', '--config', 'tiny.json', ...plan, '--json']);
    await running.until('stderr', /step \d+\/120/);
    running.child.kill('SIGINT');

    const { code, stdout, stderr } = await running.done;
    const { added, training, error } = JSON.parse(stdout);
    expect([code, added, training.finished, error.code]).to.deep.equal([1, 3, false, 'ABORTED']);
    expect(stderr).to.include('run: pdmr-engine train');
    expect(await box.json('train')).to.include({ steps: 120 - training.steps, finished: true });
  });

  it('quits at once on a second Ctrl-C', async () => {
    const stuck = `export default { name: 'stuck', kind: 'segmentation', version: '1', apiVersion: 1, outputVersion: 1,
      description: 'Never returns.', apply: (hooks) => hooks.segmentation.tapPromise('stuck', () => {
        console.error('stuck');
        return new Promise((resolve) => setTimeout(resolve, 600000));
      }) };`;
    const config = 'plugins: [stuck.mjs]\nsegmentation: stuck\nguides: [bm25]\n';
    running = new Sandbox({ ...NOTES, 'stuck.mjs': stuck, 'stuck.yaml': config }).start([
      'index',
      'notes',
      '--config',
      'stuck.yaml',
    ]);
    await running.until('stderr', /stuck/);
    const presses = setInterval(() => running.child.kill('SIGINT'), 150);
    const { signal, stderr } = await running.done.finally(() => clearInterval(presses));
    expect(signal).to.equal('SIGINT');
    expect(stderr).to.include('Ctrl-C again');
  });

  it('follows additions and removals with --watch', async () => {
    const box = new Sandbox(NOTES);
    running = box.start(['index', 'notes', '--config', 'tiny.json', '--steps', '2', '--watch']);
    await running.until('stderr', /Watching[^]*Trained for 2 steps/);
    box.write({ 'notes/deep/bread.md': '# Bread\n\nKnead the dough and let it rise overnight.\n' });
    await running.until('stdout', /1 added/);
    rmSync(box.path('notes/tax.txt'));
    await running.until('stdout', /1 removed/);

    const ids = await box.ids('knead dough');
    expect(ids[0]).to.equal('notes/deep/bread.md');
    expect(ids).not.to.include('notes/tax.txt');
    running.child.kill('SIGTERM');
    expect((await running.done).code).to.equal(0);
  });
});
