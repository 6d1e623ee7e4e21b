import { messageOf, PdmrError } from '../errors.js';

/** How ONNX Runtime's allocators, CUDA's libraries, Dawn and TensorFlow each say it. WebGPU binds a huge tensor in parts. */
const SIGNS =
  /out[ _]?of[ _]?(device_)?memory|failed to allocate|bad_alloc|alloc_failed|is smaller than requested bytes|exceeds the max buffer size|\[invalid buffer|too many storage buffers|OOM when allocating/i;

/** A back end's failure, as `OUT_OF_MEMORY` if that is what it was. */
export function recognised(cause: unknown): unknown {
  if (!SIGNS.test(messageOf(cause))) return cause;
  const message =
    'The device ran out of memory. Close other programs that use it, or choose a smaller backbone or another --device.';
  return new PdmrError('OUT_OF_MEMORY', message, { cause });
}

export function isOutOfMemory(error: unknown): boolean {
  return error instanceof PdmrError && error.code === 'OUT_OF_MEMORY';
}
