import { once } from 'node:events';
import { createServer } from 'node:http';

export const sendJson = (response, status, body, headers = {}) =>
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));

/** A scripted step that answers with this text. */
export const says =
  (content, finishReason = 'stop') =>
  (response) =>
    sendJson(response, 200, {
      choices: [{ finish_reason: finishReason, message: { role: 'assistant', content } }],
      usage: { prompt_tokens: 100, completion_tokens: 10 },
    });

/** Makes a passage of each paragraph, keeps them all, and turns a passage's first words into a query. */
export function behaves(response, { body }) {
  const data = JSON.parse(body.messages.at(-1).content);
  const start = (text) => text.split(/\s+/).slice(0, 3).join(' ');
  const answers = {
    passages: () => ({
      passages: data.text.split(/\n\n+/).map((text) => ({ title: start(text), body: text })),
    }),
    selection: () => ({ keep: data.passages.map(({ number }) => number) }),
    queries: () => ({ queries: [`what is ${start(data.passage)}`, `about ${data.title}`] }),
  };
  says(JSON.stringify(answers[body.response_format.json_schema.name]()))(response);
}

/** An OpenAI-compatible server on loopback. It plays `script`, one step for each request, then `otherwise`. */
export async function startLlmServer() {
  const state = { script: [], otherwise: behaves, requests: [], open: 0, mostOpen: 0 };
  const server = createServer(async (request, response) => {
    state.mostOpen = Math.max(state.mostOpen, ++state.open);
    response.on('close', () => state.open--);
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString() || '{}');
    const seen = { url: request.url, headers: request.headers, body };
    state.requests.push(seen);
    (state.script.shift() ?? state.otherwise)(response, seen);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(state, {
    baseUrl: `http://127.0.0.1:${server.address().port}/v1`,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  });
}
