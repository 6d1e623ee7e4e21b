/** @type {import('pdmr-engine').Plugin<{ otherWeight: number }>} */
export default {
  name: 'my-plugin',
  kind: 'loss',
  version: '0.1.0',
  apiVersion: 1,
  outputVersion: 1,
  description: "Cross-entropy on the query's own passage and on one other of its document.",
  options: { otherWeight: { description: 'The weight of the other passage.', default: 0.3, min: 0 } },
  apply(hooks, options) {
    hooks.loss.tap('my-plugin', () => ({
      // Ordinary code: picks one example's targets.
      prepare({ identifierCount, primary, random }) {
        const other = Math.floor(random() * identifierCount);
        const targets = [{ identifier: primary, weight: 1 }];
        if (other !== primary) targets.push({ identifier: other, weight: options.otherWeight });
        return targets;
      },
      // Tensor code: runs once, when traced, and gives each example's loss.
      compute: ({ smoothedLogProbs, weights }, ops) => ops.neg(ops.sum(ops.mul(smoothedLogProbs, weights))),
    }));
  },
};
