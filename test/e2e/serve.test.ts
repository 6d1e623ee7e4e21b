import { execFileSync } from 'node:child_process';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect } from 'chai';
import { NOTES, RUN, Sandbox } from '../support/cli.js';
import { idsOf, send, spawnServer } from '../support/served.js';

const TOKEN = 'a-token-for-this-test';

describe('serve, mcp and completion', () => {
  const sandbox = new Sandbox({ ...NOTES, 'notes/faces.txt': 'a😀b😀c', 'token.txt': `${TOKEN}\n` });
  before(() => sandbox.ok('index', 'notes', '--config', 'tiny.json', '--no-train'));

  it("follows another process's documents and training with no failed request, and stops cleanly", async () => {
    const { url, child, done } = await spawnServer(sandbox, '--token-file', 'token.txt');
    try {
      const get = (path) => send(url, path, { headers: { authorization: `Bearer ${TOKEN}` } });
      expect((await send(url, '/status')).status).to.equal(401);
      expect((await get('/search?q=owls&ranking=model')).body.error.code).to.equal('NO_MODEL');

      sandbox.write({ 'notes/owls.txt': 'Owls hunt voles at dusk.' });
      const changing = sandbox.start(['index', 'notes', '--steps', '2']);
      while (changing.child.exitCode === null) {
        const { status, body } = await get('/search?q=puncture');
        expect(status, JSON.stringify(body)).to.equal(200);
        await new Promise((resolve) => setTimeout(resolve, 20));
      }
      expect(await changing.done).to.include({ code: 0 });
      const { body } = await get('/search?q=owls&explain=true');
      expect(idsOf(body)[0]).to.equal('notes/owls.txt');
      expect(body.results[0].explanation.model.path).not.to.be.empty;
      expect((await get('/status')).body.training.step).to.equal(2);

      const clash = await sandbox.run('serve', '--port', new URL(url).port);
      expect([clash.code, clash.stderr]).to.satisfy(([code, text]) => code === 2 && text.includes('--port'));
    } finally {
      child.kill('SIGTERM');
    }
    expect(await done).to.include({ code: 0, signal: null });
  });

  it('refuses to start unsafely, or with no index', async () => {
    const refusals = { 'needs a token': ['--host', '0.0.0.0'], NO_INDEX: ['--index', 'nowhere'] };
    for (const [cause, flags] of Object.entries(refusals)) {
      const { code, stdout } = await sandbox.run('serve', '--port', '0', '--json', ...flags);
      expect(code).to.equal(2);
      expect(stdout).to.include(cause);
    }
  });

  it('offers its tools to the official MCP client', async () => {
    const client = new Client({ name: 'test', version: '1.0.0' });
    const { folder: cwd, env } = sandbox;
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: [RUN, 'mcp'], cwd, env }),
    );
    const call = (name, input): Promise<any> => client.callTool({ name, arguments: input });
    try {
      expect((await client.listTools()).tools.map(({ name }) => name)).to.eql(['search', 'get_document']);
      const found = await call('search', { query: 'patch a puncture', k: 1, filter: { id: 'notes/*.md' } });
      const [{ id, passage }] = found.structuredContent.results;
      expect(id).to.equal('notes/bike.md');
      const part = await call('get_document', {
        id,
        start: passage.start,
        length: passage.end - passage.start,
      });
      expect(part.structuredContent.text).to.equal(passage.text);

      const first = (await call('get_document', { id: 'notes/faces.txt', length: 2 })).structuredContent;
      const rest = (await call('get_document', { id: 'notes/faces.txt', start: first.end }))
        .structuredContent;
      expect([first.text, rest.text]).to.eql(['a😀', 'b😀c']);

      expect((await call('search', { query: 'zebra' })).content[0].text).to.match(/matches/);
      expect((await call('search', { query: ' ' })).isError).to.equal(true);
      const missing = await call('get_document', { id: 'nowhere' });
      expect([missing.isError, missing.content[0].text.includes('nowhere')]).to.eql([true, true]);
    } finally {
      await client.close();
    }
  });

  it('ends mcp when its client closes stdin', async () => {
    const { child, done } = sandbox.start(['mcp']);
    child.stdin.end();
    expect(await done).to.include({ code: 0, stdout: '' });
  });

  it('completes commands and flags in bash', async () => {
    const { stdout: script } = await sandbox.ok('completion', 'bash');
    const complete = (...words) => {
      const call = `COMP_WORDS=(pdmr-engine ${words.join(' ')}); COMP_CWORD=${words.length}; _pdmr-engine_autocomplete`;
      return execFileSync('bash', {
        input: `${script}\n${call}; echo "\${COMPREPLY[*]}"`,
        encoding: 'utf8',
      }).trim();
    };
    expect([complete('ser'), complete('serve', '--allow-w')]).to.eql(['serve', '--allow-writes']);
  });
});
