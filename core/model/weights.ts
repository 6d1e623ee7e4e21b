import { add, constant, frozenMatMul, frozenRows, gather, matMul, type Tensor } from '../runtime/ops.js';
import type { Tensors } from '../runtime/program.js';
import type { Precision } from '../runtime/tensors.js';
import { ADAPTER_DOWN, ADAPTER_UP } from './adapters.js';
import type { Parameters } from './pretrained.js';

/** How a model reaches its weights, whether they are frozen, adapted or trained. */
export class Weights {
  constructor(
    private readonly frozen: Parameters,
    private readonly precision: Precision,
    /** Stand in for the frozen weights of the same names, or adapt them. */
    private readonly trained: Tensors = {},
  ) {}

  /** [rows, in] -> [rows, out] */
  project(x: Tensor, name: string): Tensor {
    if (name in this.trained) return matMul(x, this.trained[name], false, true);
    const projected = frozenMatMul(x, this.frozen(name), this.precision);
    const [down, up] = [this.trained[name + ADAPTER_DOWN], this.trained[name + ADAPTER_UP]];
    return down ? add(projected, matMul(matMul(x, down), up)) : projected;
  }

  rows(name: string, ids: Tensor): Tensor {
    return name in this.trained
      ? gather(this.trained[name], ids)
      : frozenRows(this.frozen(name), ids, this.precision);
  }

  tensor(name: string): Tensor {
    return this.trained[name] ?? constant(this.frozen(name));
  }
}
