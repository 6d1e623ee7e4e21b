/** @type {import('pdmr-engine').Plugin<{ characters: number }>} */
export default {
  name: 'my-plugin',
  kind: 'segmentation',
  version: '0.1.0',
  apiVersion: 1,
  outputVersion: 1,
  description: 'Cuts documents into passages of about one length.',
  options: {
    characters: { description: 'The least length of a passage.', default: 600, integer: true, min: 1 },
  },
  apply(hooks, options) {
    hooks.segmentation.tap('my-plugin', ({ title, text }) => {
      const passages = [];
      let start = 0;
      do {
        const space = text.indexOf(' ', start + options.characters);
        const end = space < 0 ? text.length : space + 1;
        passages.push({ title, text: text.slice(start, end), start, end });
        start = end;
      } while (start < text.length);
      return passages;
    });
  },
};
