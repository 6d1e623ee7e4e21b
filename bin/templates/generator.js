/** @type {import('pdmr-engine').Plugin<{ words: number }>} */
export default {
  name: 'my-plugin',
  kind: 'generator',
  version: '0.1.0',
  apiVersion: 1,
  outputVersion: 1,
  description: "Uses the start of each of a passage's sentences as a training query.",
  options: { words: { description: 'The most words in a query.', default: 12, integer: true, min: 1 } },
  apply(hooks, options) {
    hooks.queryGenerate.tap('my-plugin', ({ document, passage }) =>
      document.passages[passage].text
        .split(/(?<=[.!?])\s|\n/)
        .map((sentence) => sentence.trim().split(/\s+/, options.words).join(' '))
        .filter(Boolean),
    );
  },
};
