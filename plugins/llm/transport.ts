import type { APIError, OpenAI } from 'openai';
import { type Endpoint, KEY_VARIABLE } from './endpoint.js';

/** A request that gave no usable reply. It carries no cause, since a server may echo the key in its errors. */
export class LlmFailure extends Error {
  constructor(
    message: string,
    /** True where other documents may well succeed, so the run goes on. */
    readonly skipDocument: boolean,
    /** Whether to try again: not at all, at once, or after a pause. */
    readonly retry: 'never' | 'now' | 'later',
    readonly retryAfterSeconds?: number,
  ) {
    super(message);
  }
}

export type Send = (
  body: object,
  timeoutSeconds: number,
  signal: AbortSignal | undefined,
) => Promise<unknown>;

const MAX_DETAIL_CHARACTERS = 200;

function statusFailure({ status = 0, code, message, headers }: APIError, { url, key }: Endpoint): LlmFailure {
  const stop = (problem: string): LlmFailure => new LlmFailure(`${url.origin} ${problem}`, false, 'never');
  if (status === 401 || status === 403) return stop(`refused the key (${status}). Check ${KEY_VARIABLE}`);
  if (status === 402 || code === 'insufficient_quota')
    return stop('has no credit left for this key. Add some');
  if (status < 400)
    return stop('redirects elsewhere, which is not followed. Put the final address in "baseUrl"');
  if (status === 404 || status === 405)
    return stop(`answered ${status}. Check the options "baseUrl" and "model"`);
  const detail = (key ? message.replaceAll(key, '[key]') : message).slice(0, MAX_DETAIL_CHARACTERS);
  const isPassing = status >= 500 || [408, 409, 429].includes(status);
  const retryAfter = Number.parseFloat(headers?.get('retry-after') ?? '');
  return new LlmFailure(
    `the server answered ${detail}`,
    true,
    isPassing ? 'later' : 'never',
    retryAfter >= 0 ? retryAfter : undefined,
  );
}

/** One try at a chat completion. Retries are the caller's, because the SDK's pauses cannot be aborted. */
export async function connect(endpoint: Endpoint): Promise<Send> {
  const sdk = await import('openai');
  const { url, key } = endpoint;
  const headers = {
    accept: 'application/json',
    'content-type': 'application/json',
    ...(key && { authorization: `Bearer ${key}` }),
  };
  const client = new sdk.OpenAI({
    baseURL: url.href,
    apiKey: 'unused',
    maxRetries: 0,
    logLevel: 'off',
    // The SDK would add headers from OPENAI_* variables, which were meant for another server.
    fetch: (target, init) => fetch(target, { ...init, headers, redirect: 'manual' }),
  });

  return async (body, timeoutSeconds, signal) => {
    // The SDK's own timeout ends when the headers arrive, and a body can stall too.
    const request = new AbortController();
    const abort = (): void => request.abort();
    const timer = setTimeout(abort, timeoutSeconds * 1000);
    signal?.addEventListener('abort', abort);
    try {
      signal?.throwIfAborted();
      const params = body as OpenAI.ChatCompletionCreateParamsNonStreaming;
      return await client.chat.completions.create(params, { signal: request.signal });
    } catch (error) {
      signal?.throwIfAborted();
      if (request.signal.aborted)
        throw new LlmFailure(`no reply came within ${timeoutSeconds} seconds`, true, 'now');
      if (error instanceof sdk.APIConnectionError) {
        throw new LlmFailure(
          `${url.origin} cannot be reached. Start the server or correct "baseUrl"`,
          false,
          'later',
        );
      }
      if (error instanceof sdk.APIError) throw statusFailure(error, endpoint);
      throw new LlmFailure('the reply was cut off or was not JSON', true, 'now');
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  };
}
