import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect } from 'chai';
import { jsonLines, NOTES, Sandbox } from '../support/cli.js';

describe('bad input', () => {
  let box, status;

  before(async () => {
    box = new Sandbox({
      ...NOTES,
      'empty/.keep': '',
      'broken.jsonl': '{"id": "a", "text": "fine"}\n{"id": "b", "text": \n',
      'strangers.jsonl': jsonLines([{ query: 'who', document: 'nobody' }]),
      'new.jsonl': jsonLines([{ id: 'new', text: 'A document that must not get in.' }]),
      'broken.yaml': 'guides: [bm25\n',
    });
    await box.ok('index', 'notes', '--config', 'tiny.json', '--no-train');
    status = await box.json('status');
  });

  const cases = [
    ['no index', ['query', 'tea', '--index', 'none'], /No index|no index/],
    ['an empty corpus', ['index', 'empty', '--index', 'none'], /empty|no documents/i],
    ['an empty query', ['query', ' '], /empty/],
    ['a malformed line', ['index', 'broken.jsonl'], /broken\.jsonl.{1,8}2/],
    ['labels that name no document', ['index', 'new.jsonl', '--labels', 'strangers.jsonl'], /label/i],
    ['an unknown plugin', ['index', 'new.jsonl', '--identifier', 'nope'], /nope.*tc-id/],
    ['a malformed config file', ['index', '--config', 'broken.yaml'], /broken\.yaml.*line/],
    ['a budget with no unit', ['index', 'new.jsonl', '--budget', '5'], /90s, 5m/],
    ['an id with control characters', ['show', '\x1b[2Jgone'], /gone/],
    ['an unknown command', ['serach'], /serach.*--help/],
  ];
  for (const [name, args, pattern] of cases) {
    it(`gives one line and exit code 2 for ${name}`, async () => {
      const { code, stdout, stderr } = await box.run(...args);
      expect({ code, stdout }, stderr).to.deep.equal({ code: 2, stdout: '' });
      expect(stderr)
        .to.match(/^Error: \P{Cc}+\n$/u)
        .and.match(pattern);
    });
  }

  it('reports a bad flag as JSON under --json', async () => {
    const { code, stdout } = await box.run('query', 'tea', '--rnaking', 'model', '--json');
    expect(code).to.equal(2);
    expect(JSON.parse(stdout)).to.deep.equal({
      error: { code: 'BAD_USAGE', message: 'Nonexistent flag: --rnaking. Add --help to see the usage.' },
    });
  });

  it('has changed nothing', async () => {
    expect({ ...(await box.json('status')), bytes: 0 }).to.deep.equal({ ...status, bytes: 0 });
    expect(existsSync(box.path('none'))).to.equal(false);
  });

  it('keeps the documents searchable when the download of the backbone is cut off', async () => {
    const hub = createServer((request, response) => {
      response.writeHead(200, {
        'content-length': 100,
        'x-repo-commit': 'a'.repeat(40),
        etag: 'b'.repeat(40),
      });
      if (request.method === 'HEAD') response.end();
      else response.write('{', () => response.destroy());
    }).listen(0, '127.0.0.1');
    try {
      await once(hub, 'listening');
      const fresh = new Sandbox(NOTES);
      const endpoint = `http://127.0.0.1:${(hub.address() as any).port}`;
      Object.assign(fresh.env, {
        HF_ENDPOINT: endpoint,
        HF_HOME: fresh.path('.hub'),
        HF_HUB_OFFLINE: '',
        HF_TOKEN: '',
      });
      const { code, stdout } = await fresh.run('index', 'notes', '--guides', 'bm25', '--json');
      expect([code, JSON.parse(stdout).error.code]).to.deep.equal([1, 'DOWNLOAD_FAILED']);
      expect((await fresh.ids('puncture'))[0]).to.equal('notes/bike.md');
    } finally {
      hub.close();
    }
  });
});
