import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { ROOT, Sandbox } from '../support/cli.js';

describe('the README', () => {
  it('has a library example that prints what it says, and nothing else', async () => {
    const [, code] = /^```js\n([^]*?)^```/m.exec(readFileSync(join(ROOT, 'README.md'), 'utf8'));
    const box = new Sandbox({ 'example.mjs': code });
    mkdirSync(box.path('node_modules'));
    symlinkSync(ROOT, box.path('node_modules/pdmr-engine'));
    const [, promised] = /console\.log\(.*\/\/ (.+)/.exec(code);
    const result = await box.start(['example.mjs'], [process.execPath]).done;
    expect(result).to.include({ code: 0, stdout: `${promised}\n`, stderr: '' });
  });
});
