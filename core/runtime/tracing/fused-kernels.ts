import { quantizeRows, transposed, type Quantized } from '../quantize.js';
import type { FrozenMatrix, Precision } from '../tensors.js';
import { ONNX_TYPE, type GraphBuilder } from './graph-builder.js';
import type { Kernel } from './kernel.js';

interface FrozenAttributes {
  matrix: FrozenMatrix;
  precision: Precision;
  transpose: boolean;
}

function quantizedConstants(
  graph: GraphBuilder,
  name: string,
  shape: number[],
  scaleShape: number[],
  quantize: () => Quantized,
): { values: string; scales: string } {
  let quantized: Quantized | undefined;
  return {
    values: graph.namedConstant(`${name}.int8`, 'int8', shape, () => (quantized ??= quantize()).values),
    scales: graph.namedConstant(
      `${name}.scales`,
      'float32',
      scaleShape,
      () => (quantized ??= quantize()).scales,
    ),
  };
}

/**
 * Activations get a scale for each row. One for the whole tensor would let T5's outlier tokens flatten
 * the others, and would make a text's result depend on the rest of its batch.
 */
function int8MatMul(graph: GraphBuilder, x: string, weight: { values: string; scales: string }): string {
  // A row of zeros becomes some bytes or other, and their product is then multiplied by 0.
  const largest = graph.node('ReduceMax', [graph.node('Abs', [x]), graph.integers([-1])]);
  const unit = graph.float(1 / 127);
  const zero = graph.constant('uint8', [], Uint8Array.of(128));
  const bytes = graph.node('QuantizeLinear', [graph.node('Div', [x, largest]), unit, zero]);
  const product = graph.node('com.microsoft:MatMulIntegerToFloat', [
    bytes,
    weight.values,
    unit,
    weight.scales,
    zero,
  ]);
  return graph.node('Mul', [product, largest]);
}

const frozenMatMul: Kernel = ({ graph }, { x }, { matrix, precision, transpose }: FrozenAttributes) => {
  const [rows, columns] = matrix.shape;
  const [inner, outer] = transpose ? [columns, rows] : [rows, columns];
  const shape = [x.shape[0], outer];
  if (precision === 'float32') {
    const weight = graph.namedConstant(matrix.name, 'float32', matrix.shape, () => matrix.data);
    return { value: graph.node('Gemm', [x.value, weight], { transB: +transpose }), shape };
  }
  const weight = quantizedConstants(
    graph,
    `${matrix.name}.${transpose ? 'forward' : 'backward'}`,
    [inner, outer],
    [outer],
    () => {
      const byOutput = transpose ? matrix.data : transposed(matrix.data, rows, columns);
      const { values, scales } = quantizeRows({ data: byOutput, shape: [outer, inner] });
      return { values: transposed(values, outer, inner), scales };
    },
  );
  return { value: int8MatMul(graph, x.value, weight), shape };
};

const frozenRows: Kernel = ({ graph }, { ids }, { matrix, precision }: FrozenAttributes) => {
  const shape = [...ids.shape, matrix.shape[1]];
  const rowsOf = (table: string): string => graph.node('Gather', [table, ids.value]);
  if (precision === 'float32') {
    return {
      value: rowsOf(graph.namedConstant(matrix.name, 'float32', matrix.shape, () => matrix.data)),
      shape,
    };
  }
  const table = quantizedConstants(graph, matrix.name, matrix.shape, [matrix.shape[0], 1], () =>
    quantizeRows(matrix),
  );
  const rows = graph.node('Cast', [rowsOf(table.values)], { to: ONNX_TYPE.float32 });
  return { value: graph.node('Mul', [rows, rowsOf(table.scales)]), shape };
};

/** ScatterElements, since ONNX Runtime's ScatterND adds from several threads in no fixed order. */
const scatterAdd: Kernel = ({ graph, shapes, addends }, { ids, rows }, { shape }: { shape: number[] }) => {
  const blank = graph.node('Expand', [graph.float(0), shapes.value(shape)]);
  const column = graph.node('Reshape', [ids.value, graph.integers([-1, ...shape.slice(1).map(() => 1)])]);
  const places = graph.node('Expand', [column, graph.node('Shape', [rows.value])]);
  const addTo = (onto: string): string =>
    graph.node('ScatterElements', [onto, places, rows.value], { reduction: 'add' });
  addends.set(addTo(blank), addTo);
  return { value: addTo(blank), shape };
};

/** Single ONNX operators, or short runs of them, that stand in for the operations in `ops.ts`. */
export const FUSED_KERNELS = {
  FrozenMatMul: frozenMatMul,
  FrozenRows: frozenRows,
  ScatterAdd: scatterAdd,
  Broadcast: ({ graph, shapes, addends }, { x }, { shape }) => {
    const value = graph.node('Expand', [x.value, shapes.value(shape)]);
    addends.set(value, (onto) => graph.node('Add', [onto, x.value]));
    return { value, shape };
  },
  SameGroup: ({ graph }, { a, b }) => ({
    value: graph.node('Cast', [graph.node('Equal', [a.value, b.value])], { to: ONNX_TYPE.float32 }),
    shape: [a.shape[0], b.shape[1]],
  }),
  TopK: ({ graph, shapes }, { x }, { k, output }) => {
    const [values, indices] = graph.pair('TopK', [x.value, shapes.value([k])]);
    const shape = [x.shape[0], k];
    if (output === 'values') return { value: values, shape };
    return { value: graph.node('Cast', [indices], { to: ONNX_TYPE.int32 }), shape, dtype: 'int32' };
  },
  RmsNorm: ({ graph }, { x, gain }, { epsilon }) => ({
    ...x,
    value: graph.node('SimplifiedLayerNormalization', [x.value, gain.value], {
      axis: -1,
      epsilon: { float: epsilon },
    }),
  }),
  LayerNorm: ({ graph }, { x, gain, bias }, { epsilon }) => ({
    ...x,
    value: graph.node('LayerNormalization', [x.value, gain.value, bias.value], {
      epsilon: { float: epsilon },
    }),
  }),
  Gelu: ({ graph }, { x }) => ({ ...x, value: graph.node('Gelu', [x.value]) }),
  TanhGelu: ({ graph }, { x }) => ({ ...x, value: graph.node('com.microsoft:FastGelu', [x.value]) }),
} satisfies Record<string, Kernel>;
