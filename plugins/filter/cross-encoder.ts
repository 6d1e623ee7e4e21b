import type { Plugin } from '../../core/contracts/plugin.js';
import { builtIn } from '../built-in.js';
import { passageInContext } from '../text/passages.js';

interface FilterOptions {
  model: string;
  threshold: number;
  minKept: number;
}

export function crossEncoderFilter(): Plugin<FilterOptions> {
  return builtIn<FilterOptions>({
    name: 'cross-encoder',
    kind: 'filter',
    outputVersion: 1,
    description: 'Keeps the generated queries that a cross-encoder finds relevant to their passage.',
    options: {
      model: {
        description: 'A BERT cross-encoder, by hub id or folder.',
        default: 'cross-encoder/ms-marco-MiniLM-L6-v2',
      },
      threshold: { description: 'The lowest logit that is kept.', default: 0 },
      minKept: {
        description: "So many of a passage's best queries stay regardless.",
        default: 1,
        integer: true,
        min: 0,
      },
    },
    apply(hooks, { model, threshold, minKept }, { models }) {
      hooks.queryFilter.tapPromise('cross-encoder', async (queries, { document, passage }) => {
        const text = passageInContext(document, document.passages[passage]);
        const encoder = await models.crossEncoder(model);
        const logits = await encoder.score(queries.map((query) => [query, text]));
        const best = new Set([...queries.keys()].sort((a, b) => logits[b] - logits[a]).slice(0, minKept));
        return queries.filter((_, i) => logits[i] >= threshold || best.has(i));
      });
    },
  });
}
