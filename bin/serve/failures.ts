import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { ZodError } from 'zod';
import { messageOf, PdmrError } from '../../index.js';

/** A refusal by the server itself. */
export class Refusal extends Error {
  constructor(
    readonly status: ContentfulStatusCode,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

const STATUS_BY_CODE: Partial<Record<PdmrError['code'], ContentfulStatusCode>> = {
  READ_ONLY: 403,
  UNKNOWN_DOCUMENT: 404,
  NO_INDEX: 409,
  NO_MODEL: 409,
  INDEX_BUSY: 503,
  DOWNLOAD_FAILED: 503,
  ABORTED: 503,
  CLOSED: 503,
};

const MAX_MESSAGE = 500;

export function invalidRequest({ issues: [issue] }: ZodError): Refusal {
  const where = issue.path.length > 0 ? `${issue.path.join('.')}: ` : '';
  const cause = (where + issue.message).slice(0, MAX_MESSAGE);
  return new Refusal(400, 'BAD_INPUT', `${cause}. /openapi.json describes every request.`);
}

function refusalOf(error: Error): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof HTTPException) return new Refusal(error.status, 'BAD_INPUT', `${error.message}.`);
  if (!(error instanceof PdmrError)) return new Refusal(500, 'INTERNAL', "It failed. See the server's log.");
  return new Refusal(STATUS_BY_CODE[error.code] ?? (error.isBadInput ? 400 : 500), error.code, error.message);
}

/** Answers with the failure as JSON, and logs it unless the client is at fault or has gone. */
export function answerFailure(error: Error, context: Context, log: (message: string) => void): Response {
  const { status, code, message } = refusalOf(error);
  if (status >= 500 && !context.req.raw.signal.aborted) {
    log(`${context.req.method} ${context.req.path} failed: ${messageOf(error)}`);
  }
  if (status === 401) context.header('WWW-Authenticate', 'Bearer');
  if (status === 429 || status === 503) context.header('Retry-After', '1');
  return context.json({ error: { code, message } }, status);
}
