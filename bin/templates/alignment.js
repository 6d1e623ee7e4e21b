/** @type {import('pdmr-engine').Plugin<{ passages: number }>} */
export default {
  name: 'my-plugin',
  kind: 'alignment',
  version: '0.1.0',
  apiVersion: 1,
  outputVersion: 1,
  description: 'Aligns a labelled query with the passages that hold most of its words.',
  options: { passages: { description: 'How many passages to pick.', default: 1, integer: true, min: 1 } },
  apply(hooks, options) {
    hooks.alignment.tap('my-plugin', ({ query, document }) => {
      const words = query.toLowerCase().split(/\s+/);
      return document.passages
        .map(({ text }, passage) => {
          const lower = text.toLowerCase();
          return { passage, shared: words.filter((word) => lower.includes(word)).length };
        })
        .sort((a, b) => b.shared - a.shared)
        .slice(0, options.passages)
        .map(({ passage }) => passage);
    });
  },
};
