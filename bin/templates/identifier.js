/** @type {import('pdmr-engine').Plugin<{ tokens: number }>} */
export default {
  name: 'my-plugin',
  kind: 'identifier',
  version: '0.1.0',
  apiVersion: 1,
  outputVersion: 1,
  description: "Names a passage by its document's title and its own first words.",
  options: {
    tokens: { description: 'The most tokens taken from the passage.', default: 8, integer: true, min: 1 },
  },
  apply(hooks, options) {
    // Each passage gets a list of identifiers, and each identifier is a list of parts.
    // The engine tokenises the parts and makes them unique.
    hooks.identifier.tap('my-plugin', ({ document }) => {
      const title = { text: document.title || document.id, maxTokens: 12, namesDocument: true };
      return document.passages.map(({ text }) => {
        const opening = text.trim().split(/\s+/, options.tokens).join(' ');
        return [[title, { text: opening, maxTokens: options.tokens }]];
      });
    });
  },
};
