// Indexes a corpus in the default preset, with random vectors in place of the embedder's, which would take hours.
import { IndexEngine } from '../../../dist/core/engine.js';
import { createRandom } from '../../../dist/core/random.js';
import { builtInPlugins, PRESETS } from '../../../dist/index.js';

const DIMENSIONS = 384;
const [index, corpus] = process.argv.slice(2);
const random = createRandom(0);
// Windows onto one long run of noise, each of about length 1.
const noise = Float32Array.from({ length: 1 << 21 }, () => (random() - 0.5) * Math.sqrt(12 / DIMENSIONS));
const vector = (start = Math.floor(random() * (noise.length - DIMENSIONS))) =>
  noise.subarray(start, start + DIMENSIONS);
const embedder = async () => ({ dimensions: DIMENSIONS, embed: async (texts) => texts.map(() => vector()) });

const plugins = builtInPlugins().map((plugin) => ({
  ...plugin,
  apply: (hooks, options, context) => plugin.apply(hooks, options, { ...context, models: { embedder } }),
}));
const engine = new IndexEngine({ index }, plugins, PRESETS);
await engine.index([corpus]);
console.log(JSON.stringify(await engine.status()));
await engine.close();
