import { matMul, mean } from './ops.js';
import { floatInput, type Program, type Workspace } from './program.js';
import { RESIDENT } from './tensors.js';

const MATRIX = `${RESIDENT}matrix`;
const PRODUCTS = 4;
const SIZES = [128, 256, 512, 1024, 2048];
/** A run this long is no longer mostly overhead. */
const ENOUGH_MS = 30;

const POWERS: Program = {
  inputs: { [MATRIX]: floatInput('size', 'size') },
  run(inputs) {
    let power = inputs[MATRIX];
    for (let product = 0; product < PRODUCTS; product++) power = matMul(power, power);
    // Reading a result is what makes the caller wait for a GPU.
    return { [MATRIX]: power, mean: mean(mean(power, -1)) };
  },
};

/** Billions of float32 operations a second in matrix products. It closes the workspace. */
export async function gigaflopsOf(workspace: Workspace): Promise<number> {
  try {
    const run = await workspace.compile(POWERS);
    let best = 0;
    for (const size of SIZES) {
      // Each power of this matrix is the matrix itself.
      await workspace.write({
        [MATRIX]: { data: new Float32Array(size ** 2).fill(1 / size), shape: [size, size] },
      });
      let fastest = Infinity;
      for (let round = 0; round < 3; round++) {
        const started = performance.now();
        await run({});
        fastest = Math.min(fastest, performance.now() - started);
      }
      best = Math.max(best, (PRODUCTS * 2 * size ** 3) / fastest / 1e6);
      if (fastest > ENOUGH_MS) break;
    }
    return best;
  } finally {
    await workspace.close();
  }
}
