import { expect } from 'chai';
import { Device } from '../../../core/runtime/device.js';
import { forGpu } from '../../../core/runtime/gpu-graph.js';
import { neg } from '../../../core/runtime/ops.js';
import { floatInput } from '../../../core/runtime/program.js';
import { trace } from '../../../core/runtime/tracing/trace.js';
import {
  expectOperationMatches,
  expectSameTensors,
  feedsFor,
  OPERATIONS,
  programOf,
  referenceWorkspace,
} from '../../support/operations.js';

const LENGTHS = { rows: 3, others: 2, picks: 4 };

describe('the tracer', () => {
  let workspace;
  before(async () => (workspace = await new Device('cpu', 1).workspace()));
  after(() => workspace.close());

  for (const name of Object.keys(OPERATIONS)) {
    it(`compiles ${name} to what it is eagerly, at every shape`, () =>
      expectOperationMatches(workspace, name));
  }

  // Both ways of running share the hand-written gradients, so comparing them cannot find a wrong one.
  for (const name of ['gather', 'sumLast', 'masked logSumExp', 'rmsNorm', 'tanhGelu', 'frozenMatMul']) {
    it(`gives ${name} a gradient that finite differences confirm`, async () => {
      const run = await workspace.compile(programOf(OPERATIONS[name]));
      const feeds = feedsFor(LENGTHS);
      const outputs = await run(feeds);
      for (const input of OPERATIONS[name].slice(1)) {
        const { data, shape } = feeds[input];
        const totalAt = async (i, change) =>
          (await run({ ...feeds, [input]: { data: data.with(i, data[i] + change), shape } })).total.data[0];
        const slopes = new Float32Array(data.length);
        for (const i of data.keys())
          slopes[i] = ((await totalAt(i, 0.01)) - (await totalAt(i, -0.01))) / 0.02;
        expectSameTensors(
          { slopes: outputs[`gradient of ${input}`] },
          { slopes: { data: slopes, shape } },
          5e-3,
        );
      }
    });
  }

  it('widens int8 products for a GPU', async () => {
    const program = programOf(OPERATIONS['int8 frozenMatMul']);
    const widened = forGpu(await trace(program));
    expect(Buffer.from(widened.model).toString('latin1')).not.to.match(/MatMulInteger|QuantizeLinear/);
    const feeds = feedsFor(LENGTHS);
    const exact = await (await referenceWorkspace().compile(program))(feeds);
    expectSameTensors(await (await workspace.load(widened))(feeds), exact, 0.01);
  });

  it('works beside a second copy of itself', async () => {
    const second = await import('../../../core/runtime/tracing/trace.js?second');
    expect(second.trace).not.to.equal(trace);
    const program = { inputs: { x: floatInput(1) }, run: ({ x }) => ({ y: neg(x) }) };
    for (const traceWith of [trace, second.trace]) {
      const run = await workspace.load(await traceWith(program));
      expect((await run({ x: { data: Float32Array.of(2), shape: [1] } })).y.data[0]).to.equal(-2);
    }
  });
});
