import { PdmrError, type Engine } from '../../index.js';

/** Loads the models before the first client waits for them. */
export async function warmUp(engine: Engine): Promise<void> {
  try {
    await engine.search('warm up', { k: 1 });
  } catch (error) {
    // Documents or a model may arrive later.
    const isEarly =
      error instanceof PdmrError && ['NO_INDEX', 'NO_MODEL', 'EMPTY_CORPUS'].includes(error.code);
    if (!isEarly) throw error;
  }
}
