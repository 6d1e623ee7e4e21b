// The tensor operations that models are written in: TensorFlow.js's own, and a few compound ones.
// A compound one has its own gradient where the built-in one is slow or allocates by a traced shape.
import * as tf from '@tensorflow/tfjs';
import type { Tensor } from '@tensorflow/tfjs';
import { frozenTensor } from './frozen-tensors.js';
import type { Tensors } from './program.js';
import { MASKED, type FloatTensor, type FrozenMatrix, type Precision } from './tensors.js';
import type { FUSED_KERNELS } from './tracing/fused-kernels.js';
import { isTracing } from './tracing/trace.js';

export type { Tensor };
export { add, concat, div, exp, log, matMul, maximum, mul, neg, relu, reshape } from '@tensorflow/tfjs';
export { rsqrt, softmax, sqrt, square, sub, tanh, transpose } from '@tensorflow/tfjs';
/** Not for code that is differentiated, which uses `sumLast`. */
export { mean, sum } from '@tensorflow/tfjs';

/** One ONNX kernel when traced, and its definition when run eagerly. */
function fused(
  kernel: keyof typeof FUSED_KERNELS,
  inputs: Tensors,
  attributes: object,
  define: () => Tensor,
): Tensor {
  return isTracing()
    ? (tf.engine().runKernel(kernel, inputs, attributes as tf.NamedAttrMap) as Tensor)
    : define();
}

/** `backward` gets the output's gradient, then the inputs, the output and `others`. Any other tensor is freed by then. */
function withGradient(
  inputs: Tensor[],
  forward: () => Tensor,
  backward: (dy: Tensor, saved: Tensor[]) => Tensor[],
  others: Tensor[] = [],
): Tensor {
  return tf.customGrad((...args) => {
    const value = forward();
    (args.at(-1) as tf.GradSaveFunc)([...inputs, value, ...others]);
    return { value, gradFunc: backward };
  })(...inputs);
}

export function constant(host: FloatTensor | FrozenMatrix): Tensor {
  return ('name' in host && frozenTensor(host)) || tf.tensor(host.data, host.shape);
}

/** `x` [rows, in] times the transpose of a frozen `matrix` [out, in]. */
export function frozenMatMul(x: Tensor, matrix: FrozenMatrix, precision: Precision): Tensor {
  const times = (left: Tensor, transpose: boolean): Tensor =>
    fused('FrozenMatMul', { x: left }, { matrix, precision, transpose }, () =>
      tf.matMul(left, constant(matrix), false, transpose),
    );
  return withGradient(
    [x],
    () => times(x, true),
    (dy) => [times(dy, false)],
  );
}

export function frozenRows(matrix: FrozenMatrix, ids: Tensor, precision: Precision): Tensor {
  return fused('FrozenRows', { ids }, { matrix, precision }, () => tf.gather(constant(matrix), ids));
}

/** Picks along the first axis. */
export function gather(table: Tensor, ids: Tensor): Tensor {
  return withGradient(
    [table],
    () => tf.gather(table, ids),
    (dy, [, , places]) => [
      summedAt(tf.reshape(dy, [ids.size, ...table.shape.slice(1)]), places, table.shape),
    ],
    [ids],
  );
}

function summedAt(rows: Tensor, ids: Tensor, shape: number[]): Tensor {
  return fused('ScatterAdd', { ids, rows }, { shape }, () =>
    tf.scatterND(tf.reshape(ids, [-1, 1]), rows, shape),
  );
}

/** Zeros of a shape, with each row added at its id. */
export function scatterAdd(rows: Tensor, ids: Tensor, shape: number[]): Tensor {
  return withGradient(
    [rows],
    () => summedAt(rows, ids, shape),
    (dy, [, , places]) => [tf.gather(dy, places)],
    [ids],
  );
}

/** [a, b]: 1 where two integers are equal, else 0. */
export function sameGroup(first: Tensor, second: Tensor): Tensor {
  const [a, b] = [tf.reshape(first, [-1, 1]), tf.reshape(second, [1, -1])];
  return fused('SameGroup', { a, b }, {}, () => tf.cast(tf.equal(a, b), 'float32'));
}

/** Turns a mask of ones and zeros into what to add to logits. */
export function maskBias(mask: Tensor): Tensor {
  return tf.mul(tf.sub(1, mask), MASKED);
}

export function withLastAxis(x: Tensor): Tensor {
  return tf.reshape(x, [...x.shape, 1]);
}

export function sumLast(x: Tensor): Tensor {
  return withGradient(
    [x],
    () => tf.sum(x, -1),
    (dy) => {
      const column = withLastAxis(dy);
      return [fused('Broadcast', { x: column }, { shape: x.shape }, () => tf.broadcastTo(column, x.shape))];
    },
  );
}

/** Along the last axis, without the entries whose mask is 0. */
export function logSumExp(logits: Tensor, mask?: Tensor): Tensor {
  const x = mask ? tf.add(logits, maskBias(mask)) : logits;
  const forward = (): Tensor => {
    const peak = tf.max(x, -1);
    return tf.add(peak, tf.log(tf.sum(tf.exp(tf.sub(x, withLastAxis(peak))), -1)));
  };
  return withGradient([x], forward, (dy, [saved]) => [tf.mul(tf.softmax(saved), withLastAxis(dy))]);
}

/** The `k` highest of each row, highest first, and their columns as floats. Has no gradient. */
export function highest(x: Tensor, k: number): { values: Tensor; places: Tensor } {
  const part = (output: 'values' | 'indices'): Tensor =>
    fused('TopK', { x }, { k, output }, () => tf.topk(x, k)[output]);
  return { values: part('values'), places: tf.cast(part('indices'), 'float32') };
}

function inverseRms(x: Tensor, epsilon: number): Tensor {
  return tf.rsqrt(tf.add(tf.mean(tf.square(x), -1, true), epsilon));
}

/** For `x` [rows, width]. */
export function rmsNorm(x: Tensor, gain: Tensor, epsilon: number): Tensor {
  return withGradient(
    [x, gain],
    () => fused('RmsNorm', { x, gain }, { epsilon }, () => tf.mul(tf.mul(x, inverseRms(x, epsilon)), gain)),
    (dy, [input, weight]) => {
      const scale = inverseRms(input, epsilon);
      const scaled = tf.mul(dy, scale);
      const direct = tf.mul(scaled, weight);
      const along = tf.mul(tf.mean(tf.mul(direct, input), -1, true), tf.square(scale));
      return [tf.sub(direct, tf.mul(input, along)), tf.sum(tf.mul(scaled, input), 0)];
    },
  );
}

/** Has no gradient when traced. */
export function layerNorm(x: Tensor, gain: Tensor, bias: Tensor, epsilon: number): Tensor {
  return fused('LayerNorm', { x, gain, bias }, { epsilon }, () => {
    const centred = tf.sub(x, tf.mean(x, -1, true));
    return tf.add(tf.mul(tf.mul(centred, inverseRms(centred, epsilon)), gain), bias);
  });
}

/** Has no gradient when traced. */
export function gelu(x: Tensor): Tensor {
  return fused('Gelu', { x }, {}, () => tf.mul(tf.mul(x, 0.5), tf.add(tf.erf(tf.mul(x, Math.SQRT1_2)), 1)));
}

const GELU_LINEAR = Math.sqrt(2 / Math.PI);
const GELU_CUBIC = 0.044715 * GELU_LINEAR;

export function tanhGelu(x: Tensor): Tensor {
  const gate = (z: Tensor): Tensor => {
    const inner = tf.mul(z, tf.add(tf.mul(tf.square(z), GELU_CUBIC), GELU_LINEAR));
    return tf.add(tf.mul(tf.tanh(inner), 0.5), 0.5);
  };
  return withGradient(
    [x],
    () => fused('TanhGelu', { x }, {}, () => tf.mul(x, gate(x))),
    (dy, [z, y]) => {
      const open = gate(z);
      const slope = tf.add(tf.mul(tf.square(z), 6 * GELU_CUBIC), 2 * GELU_LINEAR);
      return [tf.mul(dy, tf.add(open, tf.mul(tf.mul(y, tf.sub(1, open)), slope)))];
    },
  );
}

/** A scalar's value, and its gradient with respect to each of the named tensors. */
export function valueAndGradients(
  compute: (of: Tensors) => Tensor,
  of: Tensors,
): { value: Tensor; gradients: Tensors } {
  const names = Object.keys(of);
  const named = (tensors: Tensor[]): Tensors =>
    Object.fromEntries(names.map((name, index) => [name, tensors[index]]));
  const { value, grads } = tf.valueAndGrads((...tensors) => compute(named(tensors)))(Object.values(of));
  return { value, gradients: named(grads) };
}
