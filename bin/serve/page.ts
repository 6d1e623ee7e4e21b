import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import type { OpenAPIHono } from '@hono/zod-openapi';

const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
};

/** The page's files are read once, here, so no request ever names a path. */
export function addPageRoutes(app: OpenAPIHono): void {
  const folder = new URL('bin/serve/page/', import.meta.resolve('pdmr-engine/package.json'));
  for (const name of readdirSync(folder)) {
    const type = TYPES[extname(name)];
    if (!type) continue;
    const text = readFileSync(new URL(name, folder), 'utf8');
    const headers = { 'Content-Type': `${type}; charset=utf-8` };
    app.get(name === 'index.html' ? '/' : `/page/${name}`, (context) => context.body(text, 200, headers));
  }
}
