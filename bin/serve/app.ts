import { createRoute, OpenAPIHono } from '@hono/zod-openapi';
import type { MiddlewareHandler } from 'hono';
import { cors } from 'hono/cors';
import type { Engine } from '../../index.js';
import { requireKnownHost, requireKnownOrigin, requireToken, type Access } from './access.js';
import { answerFailure, invalidRequest, Refusal } from './failures.js';
import { addPageRoutes } from './page.js';
import { health } from './responses.js';
import { addReadRoutes, addWriteRoutes, answers, type RouteOptions } from './routes.js';

export interface AppOptions extends Access, RouteOptions {
  /** How many requests may be waiting or at work. */
  maxQueue: number;
  version: string;
  log(message: string): void;
}

export function createApp(engine: Engine, options: AppOptions): OpenAPIHono {
  const { token, allowedOrigins, version, log } = options;
  const app = new OpenAPIHono({
    defaultHook(result) {
      if (!result.success) throw invalidRequest(result.error);
    },
  });
  app.onError((error, context) => answerFailure(error, context, log));
  app.notFound((context) => {
    const methods = app.routes.filter(({ path }) => path === context.req.path).map(({ method }) => method);
    if (methods.length === 0)
      throw new Refusal(404, 'NOT_FOUND', 'No such path. /openapi.json lists them all.');
    const allowed = [...new Set(methods)].join(', ');
    context.header('Allow', allowed);
    throw new Refusal(405, 'BAD_USAGE', `This path takes only ${allowed}.`);
  });

  // Each guard covers the routes below it. The first few hold nothing of the index.
  app.use(requireKnownHost(options));
  addPageRoutes(app);
  app.openapi(
    createRoute({
      method: 'get',
      path: '/health',
      operationId: 'getHealth',
      summary: 'Check that the server is up.',
      security: [],
      responses: answers(health),
    }),
    (context) => context.json({ ok: true }, 200),
  );
  app.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  let description: object | undefined;
  app.get('/openapi.json', (context) => {
    const info = { title: 'pdmr-engine', version };
    description ??= app.getOpenAPI31Document({
      openapi: '3.1.0',
      info,
      security: token ? [{ token: [] }] : [],
    });
    return context.json(description);
  });

  app.use(requireKnownOrigin(options));
  if (allowedOrigins.length > 0) {
    app.use(cors({ origin: allowedOrigins, allowMethods: ['GET', 'POST', 'DELETE'], maxAge: 600 }));
  }
  if (token) app.use(requireToken(token));
  app.use(limitQueue(options.maxQueue));
  addReadRoutes(app, engine, options);
  addWriteRoutes(app, engine, options);
  return app;
}

function limitQueue(limit: number): MiddlewareHandler {
  let admitted = 0;
  return async (_context, next) => {
    if (admitted >= limit) {
      throw new Refusal(
        429,
        'TOO_MANY_REQUESTS',
        'The queue is full. Try again shortly, or raise --max-queue.',
      );
    }
    admitted++;
    try {
      await next();
    } finally {
      admitted--;
    }
  };
}
