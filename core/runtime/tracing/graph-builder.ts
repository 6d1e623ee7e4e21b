import { setImmediate as nextTurn } from 'node:timers/promises';
import proto from 'onnx-proto';
import { OUTPUT_PREFIX, type Graph, type InputSpec } from '../program.js';
import { bytesOf } from '../tensors.js';

export const ONNX_TYPE = { float32: 1, uint8: 2, int8: 3, int32: 6, int64: 7 } as const;
export type OnnxType = keyof typeof ONNX_TYPE;

export type Attributes = Record<string, number | number[] | string | { float: number }>;

const OPSETS = [
  { domain: '', version: 20 },
  { domain: 'com.microsoft', version: 1 },
];
const EXTERNAL_LOCATION = 1;
/** Shape inference reads small constants, and cannot reach external ones. */
const LARGEST_INLINE_BYTES = 1024;

type ValueSpec = Pick<InputSpec, 'shape'> & { dtype: OnnxType };

interface Constant {
  type: OnnxType;
  shape: number[];
  /** Deferred, since quantising is slow and a traced constant may turn out unused. */
  load: () => ArrayBufferView;
}

function encodeAttribute(name: string, value: Attributes[string]): proto.onnx.IAttributeProto {
  const { INT, INTS, STRING, FLOAT } = proto.onnx.AttributeProto.AttributeType;
  if (typeof value === 'number') return { name, type: INT, i: value };
  if (typeof value === 'string') return { name, type: STRING, s: Buffer.from(value) };
  if (Array.isArray(value)) return { name, type: INTS, ints: value };
  return { name, type: FLOAT, f: value.float };
}

function valueInfo(name: string, { shape, dtype }: ValueSpec): proto.onnx.IValueInfoProto {
  const dim = shape.map((length) =>
    typeof length === 'string' ? { dimParam: length } : { dimValue: length },
  );
  return { name, type: { tensorType: { elemType: ONNX_TYPE[dtype], shape: { dim } } } };
}

/** Collects ONNX nodes. Equal nodes are made once, and those that no output needs are dropped. */
export class GraphBuilder {
  private readonly nodes = new Map<string, proto.onnx.INodeProto>();
  private readonly constants = new Map<string, Constant>();
  private readonly inputs: proto.onnx.IValueInfoProto[] = [];
  private readonly described = new Map<string, proto.onnx.IValueInfoProto>();
  private readonly known = new Map<string, string>();

  constructor(private readonly namespace: string) {}

  input(name: string, spec: ValueSpec): void {
    this.inputs.push(valueInfo(name, spec));
  }

  /** With every shape stated, ONNX Runtime reuses buffers, and plans in a second what else takes ten. */
  describe(name: string, spec: InputSpec): void {
    if (this.nodes.has(name)) this.described.set(name, valueInfo(name, spec));
  }

  /** `operator` may start with a domain, as in `com.microsoft:FastGelu`. */
  node(operator: string, input: string[], attributes: Attributes = {}): string {
    return this.once(JSON.stringify([operator, input, attributes]), (name) => {
      const [opType, domain = ''] = operator.split(':').reverse();
      const attribute = Object.entries(attributes).map(([key, value]) => encodeAttribute(key, value));
      this.nodes.set(name, { opType, domain, input, output: [name], attribute });
    });
  }

  /** A node with two outputs. The first must be used. */
  pair(operator: string, input: string[]): [string, string] {
    const name = this.node(operator, input);
    const outputs: [string, string] = [name, `${name}.second`];
    this.nodes.get(name)!.output = outputs;
    return outputs;
  }

  namedConstant(name: string, type: OnnxType, shape: number[], load: Constant['load']): string {
    if (!this.constants.has(name)) this.constants.set(name, { type, shape, load });
    return name;
  }

  constant(type: OnnxType, shape: number[], data: ArrayBufferView): string {
    const content = data.byteLength <= 64 ? bytesOf(data).join() : `#${this.known.size}`;
    return this.once(`${type} ${shape} ${content}`, (name) =>
      this.namedConstant(name, type, shape, () => data),
    );
  }

  float(value: number): string {
    return this.constant('float32', [], Float32Array.of(value));
  }

  integers(values: readonly number[]): string {
    return this.constant('int64', [values.length], BigInt64Array.from(values, BigInt));
  }

  async finish(outputs: Record<string, string>): Promise<Graph> {
    const exits = Object.entries(outputs).map(([name, value]) => ({
      opType: 'Identity',
      input: [value],
      output: [OUTPUT_PREFIX + name],
    }));
    const used = new Set(Object.values(outputs));
    for (const [name, node] of [...this.nodes].reverse()) {
      if (used.has(name)) node.input!.forEach((input) => used.add(input));
    }

    const weights: Graph['weights'] = {};
    const initializer: proto.onnx.ITensorProto[] = [];
    for (const [name, { type, shape, load }] of this.constants) {
      if (!used.has(name)) continue;
      const bytes = bytesOf(load());
      const header = { name, dims: shape, dataType: ONNX_TYPE[type] };
      if (bytes.length <= LARGEST_INLINE_BYTES) {
        initializer.push({ ...header, rawData: bytes });
        continue;
      }
      weights[name] = bytes;
      initializer.push({
        ...header,
        dataLocation: EXTERNAL_LOCATION,
        externalData: [{ key: 'location', value: name }],
      });
      await nextTurn();
    }

    const graph = {
      name: this.namespace,
      node: [...[...this.nodes].filter(([name]) => used.has(name)).map(([, node]) => node), ...exits],
      initializer,
      valueInfo: [...this.described.values()].filter(({ name }) => used.has(name!)),
      input: this.inputs.filter(({ name }) => used.has(name!)),
      output: exits.map(({ output }) => ({
        name: output[0],
        type: { tensorType: { elemType: ONNX_TYPE.float32 } },
      })),
    };
    return {
      model: proto.onnx.ModelProto.encode({ irVersion: 9, opsetImport: OPSETS, graph }).finish(),
      weights,
    };
  }

  private once(key: string, create: (name: string) => void): string {
    let name = this.known.get(key);
    if (name === undefined) {
      name = `${this.namespace}.${this.known.size}`;
      this.known.set(key, name);
      create(name);
    }
    return name;
  }
}
