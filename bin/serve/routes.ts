import { basename, isAbsolute } from 'node:path';
import { createRoute, type OpenAPIHono } from '@hono/zod-openapi';
import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { ZodType } from 'zod';
import { PdmrError, type Engine } from '../../index.js';
import { parseFilter } from '../options/parse.js';
import { Batcher } from './batcher.js';
import { Refusal } from './failures.js';
import * as requests from './requests.js';
import * as responses from './responses.js';

export interface RouteOptions {
  writable: boolean;
  maxBodyBytes: number;
}

type Json<Schema> = { content: { 'application/json': { schema: Schema } }; description: string };

function json<Schema extends ZodType>(schema: Schema, description = ''): Json<Schema> {
  return { content: { 'application/json': { schema } }, description };
}

function body<Schema extends ZodType>(schema: Schema): { body: Json<Schema> & { required: true } } {
  return { body: { ...json(schema), required: true } };
}

type Answers<Schema> = { 200: Json<Schema>; default: Json<typeof responses.failure> };

export function answers<Schema extends ZodType>(schema: Schema): Answers<Schema> {
  return {
    200: json(schema, 'Success.'),
    default: json(responses.failure, 'A failure, with its cause and remedy.'),
  };
}

function limitBody(maxSize: number): MiddlewareHandler {
  const onError = (): never => {
    throw new Refusal(
      413,
      'LIMIT_EXCEEDED',
      `The body is over ${maxSize} bytes. Split it, or raise --max-body.`,
    );
  };
  const limit = bodyLimit({ maxSize, onError });
  return (context, next) => {
    // `bodyLimit` copies a request of unknown length, and Node can copy only its own kind of Request.
    const { url, method, headers, body, signal } = context.req.raw;
    if (!headers.has('content-length'))
      context.req.raw = new Request(url, { method, headers, body, signal, duplex: 'half' });
    return limit(context, next);
  };
}

export function addReadRoutes(
  app: OpenAPIHono,
  engine: Engine,
  { writable, maxBodyBytes }: RouteOptions,
): void {
  const batcher = new Batcher(engine);

  app.openapi(
    createRoute({
      method: 'get',
      path: '/search',
      operationId: 'search',
      summary: 'Search the index.',
      request: { query: requests.searchParameters },
      responses: answers(responses.searchResult),
    }),
    async (context) => {
      const { q, filter, ...rest } = context.req.valid('query');
      const options = { ...rest, filter: filter && parseFilter(filter) };
      const [result] = await batcher.search([q], options, context.req.raw.signal);
      return context.json(result, 200);
    },
  );

  app.openapi(
    createRoute({
      method: 'post',
      path: '/search',
      operationId: 'searchByPost',
      summary: 'Search the index, with the query in the body.',
      middleware: limitBody(maxBodyBytes),
      request: body(requests.searchBody),
      responses: answers(responses.searchResult),
    }),
    async (context) => {
      const { query, ...options } = context.req.valid('json');
      const [result] = await batcher.search([query], options, context.req.raw.signal);
      return context.json(result, 200);
    },
  );

  app.openapi(
    createRoute({
      method: 'post',
      path: '/search/batch',
      operationId: 'searchMany',
      summary: 'Answer several queries, in order.',
      middleware: limitBody(maxBodyBytes),
      request: body(requests.batchBody),
      responses: answers(responses.batchResult),
    }),
    async (context) => {
      const { queries, ...options } = context.req.valid('json');
      return context.json({ queries: await batcher.search(queries, options, context.req.raw.signal) }, 200);
    },
  );

  app.openapi(
    createRoute({
      method: 'get',
      path: '/documents',
      operationId: 'getDocument',
      summary: 'Get a document, with its passages and their identifiers.',
      request: { query: requests.documentParameters },
      responses: answers(responses.documentView),
    }),
    async (context) => {
      const document: responses.DocumentView = await engine.get(context.req.valid('query').id);
      return context.json(document, 200);
    },
  );

  app.openapi(
    createRoute({
      method: 'get',
      path: '/status',
      operationId: 'getStatus',
      summary: "Get the index's counts, plugins and training state.",
      responses: answers(responses.status),
    }),
    async (context) => {
      // Parsing drops the paths of sources and the plugins' options, which are no business of a client's.
      const status = responses.status.parse({ ...(await engine.status()), writable });
      if (isAbsolute(status.settings.backbone)) status.settings.backbone = basename(status.settings.backbone);
      return context.json(status, 200);
    },
  );
}

export function addWriteRoutes(
  app: OpenAPIHono,
  engine: Engine,
  { writable, maxBodyBytes }: RouteOptions,
): void {
  const requireWritable: MiddlewareHandler = (_context, next) => {
    if (writable) return next();
    throw new PdmrError('READ_ONLY', 'This server is read-only. Start it with --allow-writes.');
  };
  const middleware = [requireWritable, limitBody(maxBodyBytes)];

  // Changes apply in the order they arrived, and never compete for the index's lock.
  let last: Promise<unknown> = Promise.resolve();
  const inTurn = <Result>(change: () => Promise<Result>): Promise<Result> => {
    const result = last.then(change);
    last = result.catch(() => {});
    return result;
  };

  app.openapi(
    createRoute({
      method: 'post',
      path: '/documents',
      operationId: 'addDocuments',
      summary: 'Add documents, or replace those with the same ids.',
      middleware,
      request: body(requests.addBody),
      responses: answers(responses.addResult),
    }),
    async (context) => {
      const { documents } = context.req.valid('json');
      return context.json(responses.addResult.parse(await inTurn(() => engine.add(documents))), 200);
    },
  );

  app.openapi(
    createRoute({
      method: 'delete',
      path: '/documents',
      operationId: 'removeDocuments',
      summary: 'Remove documents.',
      middleware: requireWritable,
      request: { query: requests.removeParameters },
      responses: answers(responses.removeResult),
    }),
    async (context) => context.json(await inTurn(() => engine.remove(context.req.valid('query').id)), 200),
  );

  app.openapi(
    createRoute({
      method: 'post',
      path: '/labels',
      operationId: 'addLabels',
      summary: 'Record that queries matched documents, for the next training.',
      middleware,
      request: body(requests.labelsBody),
      responses: answers(responses.labelResult),
    }),
    async (context) =>
      context.json(await inTurn(() => engine.addLabels(context.req.valid('json').labels)), 200),
  );
}
