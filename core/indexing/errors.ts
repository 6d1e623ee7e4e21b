import { StorageError } from '../../storage/index.js';
import { PdmrError } from '../errors.js';

/** Turns a failure of the store into the engine's own error, and passes any other through. */
export function toPdmrError(error: unknown): unknown {
  return error instanceof StorageError ? new PdmrError(error.code, error.message, { cause: error }) : error;
}
