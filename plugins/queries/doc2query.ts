import type { Plugin } from '../../core/contracts/plugin.js';
import type { PassageRequest } from '../../core/contracts/stages.js';
import { builtIn } from '../built-in.js';
import { hashNumber, seedOption } from '../seeded.js';
import { passageInContext } from '../text/passages.js';
import { distinctQueries } from './distinct.js';

interface Doc2QueryOptions {
  model: string;
  prompt: string;
  count: number;
  topK: number;
  maxTokens: number;
  seed: number;
}

const PLACEHOLDER = /\{(passage|text)\}/g;

function fillPrompt(template: string, { document, passage }: PassageRequest): string {
  const source = document.passages[passage];
  return template.replace(PLACEHOLDER, (_, name) =>
    name === 'text' ? source.text : passageInContext(document, source),
  );
}

export function doc2query(): Plugin<Doc2QueryOptions> {
  return builtIn<Doc2QueryOptions>({
    name: 'doc2query',
    kind: 'generator',
    outputVersion: 1,
    description: 'Samples queries for each passage from a T5 model.',
    costly: true,
    passagesAtOnce: 96,
    options: {
      model: {
        description: 'A T5 checkpoint, by hub id or folder.',
        default: 'macavaney/doc2query-t5-base-msmarco',
      },
      prompt: {
        description:
          "The model's input. {passage} is the passage after its titles; {text} is its text alone.",
        default: '{passage}',
        problem: (prompt) => (prompt.match(PLACEHOLDER) ? undefined : 'must hold {passage} or {text}'),
      },
      count: { description: 'Samples for each passage.', default: 10, integer: true, min: 1, max: 1000 },
      topK: { description: 'Samples among this many likeliest tokens.', default: 10, integer: true, min: 1 },
      maxTokens: { description: 'The longest query.', default: 32, integer: true, min: 1, max: 512 },
      seed: seedOption,
    },
    estimate: ({ passages }, { count }) => ({ pairs: passages * count }),
    apply(hooks, { model, prompt, count, topK, maxTokens, seed }, { models, signal }) {
      hooks.queryGenerate.tapPromise('doc2query', async (request) => {
        const input = fillPrompt(prompt, request);
        const generator = await models.generator(model);
        const options = { samples: count, topK, maxTokens, seed: hashNumber(seed, input) % 2 ** 31 };
        return distinctQueries(await generator.generate(input, { ...options, signal: signal() }));
      });
    },
  });
}
