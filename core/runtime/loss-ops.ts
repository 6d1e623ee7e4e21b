import type { TensorOps } from '../contracts/loss.js';
import { add, div, exp, log, logSumExp, mul, neg, relu, square, sub, sumLast } from './ops.js';

/** What a loss plugin is handed. Plugins see tensors only by their shape, hence the cast. */
export const lossOps = Object.freeze({
  add,
  sub,
  mul,
  div,
  neg,
  exp,
  log,
  square,
  relu,
  sum: sumLast,
  logSumExp,
}) as unknown as TensorOps;
