import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { messageOf, PdmrError, type Engine } from '../../index.js';
import { createApp, type AppOptions } from './app.js';

export interface RunningServer {
  url: string;
  /** Takes no new requests, and answers those that it has. */
  close(): Promise<void>;
}

const GRACE_MS = 10_000;

const HEADERS = new Map([
  [
    'Content-Security-Policy',
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  ],
  ['Cache-Control', 'no-store'],
  ['Cross-Origin-Opener-Policy', 'same-origin'],
  ['Cross-Origin-Resource-Policy', 'same-origin'],
  ['Referrer-Policy', 'same-origin'],
  ['X-Content-Type-Options', 'nosniff'],
]);

export async function startServer(
  engine: Engine,
  options: AppOptions & { port: number },
): Promise<RunningServer> {
  // The global Request and Response stay as they are, since plugins and downloads share this process.
  const listener = getRequestListener(createApp(engine, options).fetch, { overrideGlobalObjects: false });
  const open = new Set<ServerResponse>();
  // Idle connections outlive those of common proxies, which would otherwise reuse one as it closes.
  const timeouts = { headersTimeout: 20_000, requestTimeout: 120_000, keepAliveTimeout: 75_000 };
  const server = createServer(timeouts, (request, response) => {
    response.setHeaders(HEADERS);
    open.add(response);
    response.once('close', () => {
      open.delete(response);
      if (!server.listening) server.closeIdleConnections();
    });
    void listener(request, response);
  });

  try {
    await once(server.listen(options.port, options.host), 'listening');
  } catch (cause) {
    throw new PdmrError('BAD_USAGE', `Cannot listen (${messageOf(cause)}). Give another --port or --host.`, {
      cause,
    });
  }
  // Such as running out of file descriptors, which passes.
  server.on('error', (error) => options.log(`A connection failed: ${error.message}`));

  const { address, port } = server.address() as AddressInfo;
  return {
    url: `http://${isIPv6(address) ? `[${address}]` : address}:${port}`,
    async close() {
      for (const response of open) if (!response.headersSent) response.setHeader('Connection', 'close');
      const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await once(server.close(), 'close');
      clearTimeout(deadline);
    },
  };
}
