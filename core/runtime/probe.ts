import { floatInput, type Graph, type Runnable } from './program.js';
import { GraphBuilder } from './tracing/graph-builder.js';

export const PROBE_INPUTS = { x: floatInput(2, 2) };

/** `x` times itself, built without TensorFlow.js, which a query does not load. */
export function probeGraph(): Promise<Graph> {
  const graph = new GraphBuilder('probe');
  graph.input('x', PROBE_INPUTS.x);
  return graph.finish({ square: graph.node('MatMul', ['x', 'x']) });
}

/** Throws unless `run` squares a matrix correctly. */
export async function probe(run: Runnable): Promise<void> {
  const { square } = await run({ x: { data: Float32Array.of(1, 2, 3, 4), shape: [2, 2] } });
  if (square.data.join() !== '7,10,15,22') throw new Error('it multiplies matrices wrongly');
}
