import type ort from 'onnxruntime-node';
import { forGpu } from './gpu-graph.js';
import { OnnxSessions } from './onnx-sessions.js';
import { floatInput, OUTPUT_PREFIX, type Graph } from './program.js';
import { RESIDENT, type FloatTensor } from './tensors.js';
import { GraphBuilder } from './tracing/graph-builder.js';

/** Sessions on CUDA or WebGPU. Only WebGPU lets resident tensors stay on the device. */
export class GpuSessions extends OnnxSessions {
  private staged: Graph['weights'] = {};
  private readonly copiers = new Map<number, number>();

  /** Takes a weight of the next graph. */
  async stage(name: string, bytes: Uint8Array): Promise<void> {
    this.staged[name] = bytes;
  }

  override async load({ model, weights }: Graph): Promise<number> {
    const { outputs, ...graph } = forGpu({ model, weights: { ...this.staged, ...weights } });
    this.staged = {};
    const kept = outputs.filter((name) => name.startsWith(OUTPUT_PREFIX + RESIDENT));
    if (this.options.provider !== 'webgpu' || kept.length === 0) return super.load(graph);
    return super.load(graph, {
      preferredOutputLocation: Object.fromEntries(kept.map((name) => [name, 'gpu-buffer'])),
    });
  }

  /** Through a graph, because `getData` on a GPU buffer aborts the process. */
  protected override async download(tensor: ort.Tensor): Promise<FloatTensor> {
    if (tensor.location === 'cpu') return super.download(tensor);
    const rank = tensor.dims.length;
    if (!this.copiers.has(rank)) {
      const graph = new GraphBuilder('copy');
      graph.input('x', floatInput(...tensor.dims.map((_, axis) => `axis${axis}`)));
      this.copiers.set(rank, await super.load(await graph.finish({ x: 'x' })));
    }
    const outputs = await this.sessions.get(this.copiers.get(rank)!)!.run({ x: tensor });
    return super.download(outputs[`${OUTPUT_PREFIX}x`]);
  }
}
