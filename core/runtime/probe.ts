import { OnnxSessions, type SessionOptions } from './onnx-sessions.js';
import { floatInput } from './program.js';
import { zeros } from './tensors.js';
import { GraphBuilder } from './tracing/graph-builder.js';

/** Multiplies two small matrices on a provider, and throws if it cannot. */
export async function probe(options: SessionOptions): Promise<void> {
  const graph = new GraphBuilder('probe');
  graph.input('x', floatInput(8, 8));
  const sessions = new OnnxSessions(options);
  try {
    const loaded = await sessions.load(await graph.finish({ y: graph.node('MatMul', ['x', 'x']) }));
    await sessions.run(loaded, { x: zeros([8, 8]) });
  } finally {
    await sessions.close();
  }
}
