import { createHash, timingSafeEqual } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { isIP, isIPv4 } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { messageOf, PdmrError } from '../../index.js';
import { Refusal } from './failures.js';

export interface Access {
  /** The address to listen on. */
  host: string;
  token?: string;
  /** Further names that clients may call the server by. */
  allowedHosts: string[];
  /** Other sites whose pages may call the API. */
  allowedOrigins: string[];
}

const TOKEN = /^[!-~]{16,}$/;

function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (isIPv4(host) && host.startsWith('127.'));
}

export async function readToken(file: string | undefined): Promise<string | undefined> {
  if (file === undefined) return process.env.PDMR_ENGINE_TOKEN;
  try {
    return (await readFile(file, 'utf8')).trim();
  } catch (cause) {
    throw new PdmrError('BAD_USAGE', `Cannot read the token (${messageOf(cause)}). Check --token-file.`, {
      cause,
    });
  }
}

/** Refuses settings that would leave the server open, or that could never match a request. */
export function checkAccess({ host, token, allowedHosts, allowedOrigins }: Access): void {
  const refuse = (message: string): never => {
    throw new PdmrError('BAD_USAGE', message);
  };
  if (token === undefined && !isLoopback(host)) {
    refuse(
      `Other machines could reach "${host}", so it needs a token. Set PDMR_ENGINE_TOKEN or give --token-file.`,
    );
  }
  if (token !== undefined && !TOKEN.test(token)) {
    refuse(
      'A token has 16 or more printable ASCII characters and no space. `openssl rand -hex 24` makes one.',
    );
  }
  for (const name of allowedHosts) {
    if (URL.parse(`http://${name}`)?.hostname !== name) {
      refuse(
        `--allow-host ${name} is not a host name. Write it in lower case with no port, as search.example.com.`,
      );
    }
  }
  for (const origin of allowedOrigins) {
    if (URL.parse(origin)?.origin !== origin) {
      refuse(`--allow-origin ${origin} is not an origin. Write it with no path, as https://example.com.`);
    }
  }
}

/** Another site can point its own name at this machine and so pass for the server's own page. */
export function requireKnownHost({ host, allowedHosts }: Access): MiddlewareHandler {
  const known = new Set([host.toLowerCase(), ...allowedHosts]);
  return (context, next) => {
    const name = URL.parse(`http://${context.req.header('host') ?? ''}`)?.hostname ?? '';
    const address = name.replace(/^\[(.*)\]$/, '$1');
    if (known.has(name) || isLoopback(address) || (!isLoopback(host) && isIP(address))) return next();
    throw new Refusal(
      403,
      'FORBIDDEN',
      'The Host header is unknown. Start the server with --allow-host NAME.',
    );
  };
}

export function requireKnownOrigin({ allowedOrigins }: Access): MiddlewareHandler {
  return ({ req }, next) => {
    const origin = req.header('origin');
    // A browser sends no Origin when another site loads a URL as an image or a script.
    const isKnown =
      origin === undefined
        ? !['cross-site', 'same-site'].includes(req.header('sec-fetch-site') ?? '')
        : allowedOrigins.includes(origin) || URL.parse(origin)?.host === req.header('host');
    if (isKnown) return next();
    throw new Refusal(
      403,
      'FORBIDDEN',
      'Another site sent this. Start the server with --allow-origin ORIGIN.',
    );
  };
}

export function requireToken(token: string): MiddlewareHandler {
  // Digests are of one length, so the comparison's time tells nothing of the token, not even its length.
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  const expected = digest(token);
  return (context, next) => {
    const given = /^Bearer +(\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1] ?? '';
    if (timingSafeEqual(digest(given), expected)) return next();
    throw new Refusal(
      401,
      'UNAUTHORIZED',
      'The token is missing or wrong. Send "Authorization: Bearer TOKEN".',
    );
  };
}
