import { request } from 'node:http';
import { startServer } from '../../bin/serve/server.js';

export const DOCUMENTS = [
  {
    id: 'kitchen/tea.md',
    title: 'Green tea',
    text: '## Steeping\n\nSteep the leaves for two minutes in water just off the boil.',
    metadata: { team: 'kitchen' },
  },
  {
    id: 'kitchen/rice.md',
    title: 'Rice',
    text: 'Rinse the grains, then simmer them in salted water under a lid.',
    metadata: { team: 'kitchen' },
  },
  {
    id: 'garage/50% & more?.md',
    title: 'Flat tyres',
    text: 'Lever the tyre off the rim, hold the tube under water to find the puncture, and patch it.',
    metadata: { team: 'garage' },
  },
  { id: 'tax', title: 'Taxes', text: 'File the return before April and keep every receipt for six years.' },
];

/** Sends exactly the given path and headers, which `fetch` would not. */
export function send(
  url,
  path,
  { method = 'GET', headers = {}, json, body = JSON.stringify(json) }: any = {},
) {
  const type = json === undefined ? {} : { 'content-type': 'application/json' };
  return new Promise<any>((resolve, reject) => {
    request(url, { path, method, headers: { ...type, ...headers } }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      const isJson = response.headers['content-type']?.includes('json');
      resolve({
        status: response.statusCode,
        headers: response.headers,
        body: isJson ? JSON.parse(text) : text,
      });
    })
      .on('error', reject)
      .end(body);
  });
}

/** Serves the engine in this process, on a free loopback port. */
export async function serve(engine, options = {}) {
  const logged = [];
  const server = await startServer(engine, {
    host: '127.0.0.1',
    port: 0,
    allowedHosts: [],
    allowedOrigins: [],
    writable: false,
    maxBodyBytes: 100_000,
    maxQueue: 256,
    version: '1.2.3',
    log: (message) => logged.push(message),
    ...options,
  });
  return {
    ...server,
    logged,
    send: (path, options?) => send(server.url, path, options),
    post: (path, json) => send(server.url, path, { method: 'POST', json }),
  };
}

export const idsOf = ({ results }) => results.map(({ id }) => id);

/** Runs the built `serve` command in a sandbox, until it listens. */
export async function spawnServer(sandbox, ...flags) {
  const { child, done, until } = sandbox.start(['serve', '--port', '0', '--json', ...flags]);
  let printed = '';
  child.stdout.on('data', (text) => (printed += text));
  await until('stdout', /"url".*\n/);
  return { url: JSON.parse(printed).url, child, done };
}
