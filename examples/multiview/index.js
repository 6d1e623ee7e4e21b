import { countTerms, keywordsOf, pseudoQueryOf } from './views.js';

/** @type {import('pdmr-engine').Plugin<{ keywords: number, queryModel: string | null }>} */
export default {
  name: 'multiview',
  kind: 'identifier',
  version: '0.1.0',
  apiVersion: 1,
  outputVersion: 1,
  description: 'Three identifiers for each passage: its titles, its keywords and a pseudo-query.',
  options: {
    keywords: { description: 'How many keywords to take.', default: 4, integer: true, min: 1, max: 16 },
    queryModel: {
      description: 'A T5 model that writes the pseudo-query. Unset, it is extracted.',
      default: null,
    },
  },
  apply(hooks, { keywords, queryModel }, { models }) {
    /** @param {string} passage */
    async function generateQuery(passage) {
      if (!queryModel) return '';
      const generator = await models.generator(queryModel);
      const prompt = `Write a question that this passage answers: ${passage}`;
      const [query] = await generator.generate(prompt, { samples: 1, maxTokens: 16, topK: 1, seed: 0 });
      return query;
    }

    hooks.identifierFit.tapPromise('multiview', countTerms);

    hooks.identifier.tapPromise('multiview', async ({ document, state }) => {
      const counts = /** @type {import('./views.js').TermCounts} */ (state);
      const name = document.title || document.id;
      const identifiers = [];
      for (const { title, text } of document.passages) {
        const query = (await generateQuery(text)) || pseudoQueryOf(text, counts);
        // The first part says which view follows, so the model picks a view and then a passage.
        identifiers.push([
          [
            { text: 'title' },
            { text: name, maxTokens: 12, namesDocument: true },
            { text: title, maxTokens: 6 },
          ],
          [{ text: 'keywords' }, { text: keywordsOf(text, counts, keywords) || name, maxTokens: 12 }],
          [{ text: 'query' }, { text: query || name, maxTokens: 12 }],
        ]);
      }
      return identifiers;
    });
  },
};
