import * as tf from '@tensorflow/tfjs';
import { sizeOf } from '../tensors.js';
import { ONNX_TYPE } from './graph-builder.js';
import type { Kernel, Traced } from './kernel.js';

const unary =
  (operator: string): Kernel =>
  ({ graph }, { x }) => ({ ...x, value: graph.node(operator, [x.value]) });

const binary =
  (operator: string): Kernel =>
  ({ graph }, { a, b }) => ({
    value: graph.node(operator, [a.value, b.value]),
    shape: tf.backend_util.assertAndGetBroadcastShape(a.shape, b.shape),
    dtype: a.dtype,
  });

/** The gradient of a few rows of a large table is added where they lie, with no table of zeros between. */
const sum: Kernel = (recording, { a, b }, attributes) => {
  const { addends } = recording;
  const [ofA, ofB] = [a, b].map(({ value }) => addends.get(value));
  if (!(ofA ?? ofB) || !tf.util.arraysEqual(a.shape, b.shape))
    return binary('Add')(recording, { a, b }, attributes);
  const value = ofB ? ofB(a.value) : ofA!(b.value);
  if (ofA && ofB) addends.set(value, (onto) => ofB(ofA(onto)));
  return { ...a, value };
};

const reduction =
  (operator: string): Kernel =>
  ({ graph }, { x }, { axis, reductionIndices, keepDims }) => {
    const axes = tf.util.parseAxisParam(axis ?? reductionIndices, x.shape);
    const kept = x.shape.flatMap((length, index) => (!axes.includes(index) ? [length] : keepDims ? [1] : []));
    return {
      value: graph.node(operator, [x.value, graph.integers(axes)], { keepdims: keepDims ? 1 : 0 }),
      shape: kept,
    };
  };

const batchMatMul: Kernel = ({ graph }, { a, b }, { transposeA, transposeB }) => {
  const rank = a.shape.length;
  const shape = [
    ...a.shape.slice(0, -2),
    a.shape[rank - (transposeA ? 1 : 2)],
    b.shape[rank - (transposeB ? 2 : 1)],
  ];
  if (rank === 2) {
    return {
      value: graph.node('Gemm', [a.value, b.value], { transA: +transposeA, transB: +transposeB }),
      shape,
    };
  }
  const perm = [...Array(rank - 2).keys(), rank - 1, rank - 2];
  const oriented = ({ value }: Traced, flip: boolean): string =>
    flip ? graph.node('Transpose', [value], { perm }) : value;
  return { value: graph.node('MatMul', [oriented(a, transposeA), oriented(b, transposeB)]), shape };
};

/** The TensorFlow.js kernels that models, losses, optimizers and their gradients use. */
export const STANDARD_KERNELS: Record<string, Kernel> = {
  Add: sum,
  Sub: binary('Sub'),
  Multiply: binary('Mul'),
  RealDiv: binary('Div'),
  Maximum: binary('Max'),
  Pow: binary('Pow'),
  Neg: unary('Neg'),
  Exp: unary('Exp'),
  Log: unary('Log'),
  Sqrt: unary('Sqrt'),
  Relu: unary('Relu'),
  Tanh: unary('Tanh'),
  Sum: reduction('ReduceSum'),
  Mean: reduction('ReduceMean'),
  Max: reduction('ReduceMax'),
  BatchMatMul: batchMatMul,
  Identity: (_, { x }) => x,
  Square: ({ graph }, { x }) => ({ ...x, value: graph.node('Mul', [x.value, x.value]) }),
  Rsqrt: ({ graph }, { x }) => ({ ...x, value: graph.node('Reciprocal', [graph.node('Sqrt', [x.value])]) }),
  Step: ({ graph }, { x }) => ({
    ...x,
    value: graph.node('Cast', [graph.node('Greater', [x.value, graph.float(0)])], { to: ONNX_TYPE.float32 }),
  }),
  Softmax: ({ graph }, { logits }) => ({
    ...logits,
    value: graph.node('Softmax', [logits.value], { axis: -1 }),
  }),
  Cast: ({ graph }, { x }, { dtype }: { dtype: 'float32' | 'int32' }) =>
    dtype === x.dtype ? x : { ...x, dtype, value: graph.node('Cast', [x.value], { to: ONNX_TYPE[dtype] }) },
  Reshape: ({ graph, shapes, addends }, { x }, attributes) => {
    const shape = tf.util.inferFromImplicitShape(attributes.shape, sizeOf(x.shape));
    if (tf.util.arraysEqual(shape, x.shape)) return x;
    const reshaped = (value: string, to: number[]): string =>
      graph.node('Reshape', [value, shapes.reshapeTarget(to)]);
    const [value, addTo] = [reshaped(x.value, shape), addends.get(x.value)];
    if (addTo) addends.set(value, (onto) => reshaped(addTo(reshaped(onto, x.shape)), shape));
    return { ...x, shape, value };
  },
  Transpose: ({ graph }, { x }, { perm }: { perm: number[] }) => ({
    ...x,
    value: graph.node('Transpose', [x.value], { perm }),
    shape: perm.map((axis) => x.shape[axis]),
  }),
  GatherV2: ({ graph }, { x, indices }) => ({
    value: graph.node('Gather', [x.value, indices.value]),
    shape: [...indices.shape, ...x.shape.slice(1)],
  }),
  Concat: ({ graph }, inputs, { axis }) => {
    const parts = Object.values(inputs);
    const values = parts.map(({ value }) => value);
    const shapes = parts.map(({ shape }) => shape);
    return {
      value: graph.node('Concat', values, { axis }),
      shape: tf.backend_util.computeOutShape(shapes, axis),
    };
  },
};
