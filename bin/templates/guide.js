/** @type {import('pdmr-engine').Plugin<{ weight: number }>} */
export default {
  name: 'my-plugin',
  kind: 'guide',
  version: '0.1.0',
  apiVersion: 1,
  outputVersion: 1,
  description: "Scores a passage by the share of the query's words that it holds.",
  options: {
    weight: {
      description: 'Its weight until labels say otherwise.',
      default: 1,
      min: 0,
      affectsOutput: false,
    },
  },
  apply(hooks, options) {
    hooks.guide.tap('my-plugin', () => ({
      weight: options.weight,
      weakBelow: 0.3,

      // For each word, keep the numbers of the passages that hold it.
      async index(documents) {
        return documents.map(({ passages }) => {
          /** @type {Map<string, number[]>} */
          const postings = new Map();
          passages.forEach(({ text }, passage) => {
            for (const word of wordsOf(text)) {
              const holders = postings.get(word) ?? [];
              holders.push(passage);
              postings.set(word, holders);
            }
          });
          return { postings };
        });
      },

      async score(query, index) {
        const words = wordsOf(query);
        const documents = new Float32Array(index.size);
        /** @type {Map<number, number[]>} */
        const passages = new Map();
        for (const word of words) {
          index.forEachPosting(word, (document, holders) => {
            const scores = passages.get(document) ?? [];
            passages.set(document, scores);
            for (const passage of Array.from(holders)) {
              while (scores.length <= passage) scores.push(0);
              scores[passage] += 1 / words.size;
              documents[document] = Math.max(documents[document], scores[passage]);
            }
          });
        }
        return { documents, passages: (document) => passages.get(document) ?? [] };
      },
    }));
  },
};

/** @param {string} text */
function wordsOf(text) {
  return new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
}
