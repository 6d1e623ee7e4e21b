import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import type { Gpu } from './open-workspace.js';

/** The providers worth starting. On Linux a GPU has a device file, so a machine without one starts none. */
export function likelyGpus(): Gpu[] {
  if (process.platform !== 'linux') return ['webgpu'];
  // The second is WSL's.
  if (['/dev/nvidiactl', '/dev/dxg'].some(existsSync)) return ['cuda', 'webgpu'];
  return existsSync('/dev/dri') ? ['webgpu'] : [];
}

/**
 * The first provider that works and outruns all the CPU's cores. ONNX Runtime does not name its adapter, but
 * a software one runs on those same cores and far more slowly, so the race rules out any that cannot be hidden.
 */
export async function findGpu(candidates = likelyGpus(), hideSoftware = true): Promise<Gpu | undefined> {
  if (candidates.length === 0) return undefined;
  const [{ openGpu }, { gigaflopsOf }, { WorkerWorkspace }] = await Promise.all([
    import('./open-workspace.js'),
    import('./speed.js'),
    import('./worker-workspace.js'),
  ]);
  const threads = availableParallelism();
  let cpu: number | undefined;
  for (const gpu of candidates) {
    const speed = await openGpu(gpu, threads, hideSoftware)
      .then(gigaflopsOf)
      .catch(() => 0);
    if (speed === 0) continue;
    cpu ??= await gigaflopsOf(new WorkerWorkspace({ provider: 'cpu', threads }));
    if (speed > cpu) return gpu;
  }
  return undefined;
}
