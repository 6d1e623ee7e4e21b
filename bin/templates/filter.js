/** @type {import('pdmr-engine').Plugin<{ words: number }>} */
export default {
  name: 'my-plugin',
  kind: 'filter',
  version: '0.1.0',
  apiVersion: 1,
  outputVersion: 1,
  description: 'Drops generated queries that are very short.',
  options: {
    words: { description: 'The fewest words in a query that is kept.', default: 3, integer: true, min: 1 },
  },
  apply(hooks, options) {
    hooks.queryFilter.tap('my-plugin', (queries) =>
      queries.filter((query) => query.trim().split(/\s+/).length >= options.words),
    );
  },
};
