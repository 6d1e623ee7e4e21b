import { spawnSync } from 'node:child_process';
import { expect } from 'chai';

const built = (name) => JSON.stringify(new URL(`../../../dist/core/runtime/${name}.js`, import.meta.url));

describe('a compute thread', () => {
  it('lets the process exit with its own code in the middle of a run', () => {
    const script = `
      const { WorkerWorkspace } = await import(${built('worker-workspace')});
      const { GraphBuilder } = await import(${built('tracing/graph-builder')});
      const builder = new GraphBuilder('square');
      builder.input('x', { dtype: 'float32', shape: [1024, 1024] });
      const graph = await builder.finish({ y: builder.node('MatMul', ['x', 'x']) });
      const run = await new WorkerWorkspace({ provider: 'cpu', threads: 1 }).load(graph);
      const x = { data: new Float32Array(1024 ** 2), shape: [1024, 1024] };
      const runs = Array.from({ length: 20 }, () => run({ x }));
      await runs[0];
      setTimeout(() => process.exit(7), 3);
      await Promise.all(runs);
      await new Promise(() => setInterval(() => {}, 1000));`;
    const { status, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script]);
    expect([status, `${stderr}`]).to.deep.equal([7, '']);
  });
});
