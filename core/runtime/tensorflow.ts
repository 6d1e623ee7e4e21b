import { createRequire } from 'node:module';
import { EagerWorkspace } from './eager-workspace.js';
import type { Workspace } from './program.js';

const PACKAGE = '@tensorflow/tfjs-node-gpu';
const SHARED = '@tensorflow/tfjs';

const require = createRequire(import.meta.url);

function loadBinding(): { findBackend(name: string): { isUsingGpuDevice: boolean } | null } {
  if (createRequire(require.resolve(PACKAGE)).resolve(SHARED) !== require.resolve(SHARED)) {
    throw new Error(`it has a second copy of ${SHARED}, which \`npm dedupe\` removes`);
  }
  // The only switch for the native library's banner.
  process.env.TF_CPP_MIN_LOG_LEVEL ??= '3';
  return require(PACKAGE);
}

/** TensorFlow falls back to the CPU without a word. */
export function tensorflowUsesGpu(): boolean {
  return loadBinding().findBackend('tensorflow')!.isUsingGpuDevice;
}

export function tensorflowWorkspace(): Workspace {
  if (!loadBinding().findBackend('tensorflow')) throw new Error('its back end did not start');
  return new EagerWorkspace('tensorflow');
}
