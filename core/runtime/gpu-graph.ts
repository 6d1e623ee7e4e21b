import proto from 'onnx-proto';
import type { Graph } from './program.js';
import { bytesOf } from './tensors.js';
import { ONNX_TYPE } from './tracing/graph-builder.js';

type Node = proto.onnx.INodeProto;

/** Works backwards, so that what only a dropped node needed goes too. */
function dropUnused(graph: proto.onnx.IGraphProto): Set<string> {
  const used = new Set(graph.output!.map(({ name }) => name!));
  for (const { input, output } of graph.node!.toReversed()) {
    if (used.has(output![0])) input!.forEach((name) => used.add(name));
  }
  graph.node = graph.node!.filter(({ output }) => used.has(output![0]));
  graph.initializer = graph.initializer!.filter(({ name }) => used.has(name!));
  graph.valueInfo = graph.valueInfo!.filter(({ name }) => used.has(name!));
  return used;
}

/**
 * No GPU provider has the integer product that `int8MatMul` writes, and each would cost a trip to the CPU and
 * back. So its weights are widened to float32 here, and its activations are no longer rounded.
 */
export function forGpu({ model, weights }: Graph): Graph & { outputs: string[] } {
  const decoded = proto.onnx.ModelProto.decode(model);
  const graph = decoded.graph!;
  const makers = new Map(graph.node!.map((node) => [node.output![0], node]));
  const constants = new Map(graph.initializer!.map((constant) => [constant.name!, constant]));
  const maker = (node: Node): Node | undefined => makers.get(node.input![0]);
  // A copy, since bytes inside a message need not be aligned.
  const bufferOf = (name: string): ArrayBuffer =>
    new Uint8Array(weights[name] ?? constants.get(name)!.rawData!).buffer;
  const widened = { ...weights };

  const widen = (name: string, scalesName: string): void => {
    const constant = constants.get(name)!;
    if (constant.dataType === ONNX_TYPE.float32) return;
    const [values, scales] = [new Int8Array(bufferOf(name)), new Float32Array(bufferOf(scalesName))];
    const floats = new Float32Array(values.length);
    for (let i = 0; i < floats.length; i++) floats[i] = values[i] * scales[i % scales.length];
    constant.dataType = ONNX_TYPE.float32;
    if (name in weights) widened[name] = bytesOf(floats);
    else constant.rawData = bytesOf(floats);
  };

  for (const node of graph.node!) {
    const product = maker(node);
    if (product?.opType !== 'MatMulIntegerToFloat') continue;
    const [, values, , scales] = product.input!;
    const [unscaled] = maker(maker(product)!)!.input!;
    widen(values, scales);
    Object.assign(node, { opType: 'MatMul', input: [unscaled, values] });
  }

  const used = dropUnused(graph);
  return {
    model: proto.onnx.ModelProto.encode(decoded).finish(),
    weights: Object.fromEntries(Object.entries(widened).filter(([name]) => used.has(name))),
    outputs: graph.output!.map(({ name }) => name!),
  };
}
