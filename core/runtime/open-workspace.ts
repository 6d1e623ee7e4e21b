import { createRequire } from 'node:module';
import { messageOf, PdmrError } from '../errors.js';
import { probe, PROBE_INPUTS, probeGraph } from './probe.js';
import type { Runnable, Workspace } from './program.js';
import { WorkerWorkspace } from './worker-workspace.js';

export type Gpu = 'cuda' | 'webgpu';

/** Vulkan's loader then skips SwiftShader and lavapipe (llvmpipe). */
const NO_SOFTWARE_DRIVERS = { VK_LOADER_DRIVERS_DISABLE: '*swiftshader*,*lvp*' };

function remedy(name: Gpu | 'tensorflow'): string {
  const system = `${process.platform}/${process.arch}`;
  if (name === 'tensorflow')
    return 'Run `npm install @tensorflow/tfjs-node-gpu@4.22` beside pdmr-engine, on Node 20 or 22';
  if (name === 'cuda') {
    if (system !== 'linux/x64') return 'CUDA needs Linux on x64. Try --device webgpu';
    // Run directly, since `npm rebuild` skips a script that the project does not allow.
    const installer = createRequire(import.meta.url).resolve('onnxruntime-node/script/install.js');
    return `Install NVIDIA's driver, CUDA 12 and cuDNN 9, and run \`node "${installer}" --onnxruntime-node-install=cuda12\``;
  }
  if (system === 'linux/arm64') return 'ONNX Runtime has no WebGPU for Linux on Arm. Use an x64 machine';
  return process.platform === 'linux'
    ? "Install your GPU's Vulkan driver and libvulkan1"
    : "Update your GPU's driver";
}

/** ONNX Runtime puts a source file, a function and a condition before the reason. */
function reasonOf(error: unknown): string {
  const [line] = messageOf(error instanceof PdmrError ? error.cause : error).split('\n');
  return line.split(' was false. ').at(-1)!.trim();
}

async function proven<Opened extends Workspace>(
  name: Gpu | 'tensorflow',
  open: () => Promise<Opened>,
  loadProbe: (workspace: Opened) => Promise<Runnable>,
): Promise<Opened> {
  let workspace: Opened | undefined;
  try {
    workspace = await open();
    await probe(await loadProbe(workspace));
    return workspace;
  } catch (cause) {
    await workspace?.close();
    const message = `The ${name} device does not work here (${reasonOf(cause)}). ${remedy(name)}, or use --device cpu.`;
    throw new PdmrError('DEVICE_UNAVAILABLE', message, { cause });
  }
}

export function openGpu(provider: Gpu, threads: number, hardwareOnly = false): Promise<WorkerWorkspace> {
  return proven(
    provider,
    async () => new WorkerWorkspace({ provider, threads }, hardwareOnly ? NO_SOFTWARE_DRIVERS : {}),
    async (workspace) => workspace.load(await probeGraph()),
  );
}

export async function openTensorflow(): Promise<Workspace> {
  const [{ tensorflowWorkspace }, { matMul }] = await Promise.all([
    import('./tensorflow.js'),
    import('./ops.js'),
  ]);
  return proven(
    'tensorflow',
    async () => tensorflowWorkspace(),
    (workspace) => workspace.compile({ inputs: PROBE_INPUTS, run: ({ x }) => ({ square: matMul(x, x) }) }),
  );
}
