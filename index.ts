import type { Engine, EngineOptions } from './core/contracts/engine.js';
import { IndexEngine } from './core/engine.js';
import type { AblationOptions } from './core/evaluation/ablation/ablate.js';
import type { AblationConfig } from './core/evaluation/ablation/config.js';
import type { AblationResult } from './core/evaluation/ablation/summary.js';
import { toPdmrError } from './core/indexing/errors.js';
import type { Diagnosis } from './core/runtime/diagnose.js';
import { scorePassages } from './plugins/alignment/best-passage.js';
import { builtInPlugins } from './plugins/index.js';
import { PRESETS } from './plugins/presets.js';

export type * from './core/contracts/decoding.js';
export type * from './core/contracts/documents.js';
export type * from './core/contracts/engine.js';
export type * from './core/contracts/events.js';
export type * from './core/contracts/loss.js';
export * from './core/contracts/plugin.js';
export type * from './core/contracts/research.js';
export type * from './core/contracts/settings.js';
export type * from './core/contracts/stages.js';
export { type ErrorCode, messageOf, PdmrError } from './core/errors.js';
export { LIMITS } from './core/limits.js';
export { checkPlugin, createTestContext } from './core/plugin-host/conformance.js';
export type { Hooks } from './core/plugin-host/hooks.js';
export { assertPlugin } from './core/plugin-host/shape.js';
export { builtInPlugins, PRESETS };
export type { AblationConfig, AblationOptions, AblationResult };

/** Opens an index, or the place for one. It loads no model and changes nothing until a call needs to. */
export async function openEngine(options: EngineOptions = {}): Promise<Engine> {
  try {
    return new IndexEngine(
      options,
      [...builtInPlugins(), ...(options.plugins ?? [])],
      PRESETS,
      scorePassages,
    );
  } catch (error) {
    throw toPdmrError(error);
  }
}

/** Reads queries from JSONL, TSV, plain lines or TREC topics. */
export async function readQueries(path: string): Promise<{ id: string; text: string }[]> {
  return (await import('./core/corpus/queries.js')).readQueries(path);
}

/** Tries each device, and reports its speed or what it lacks. */
export async function diagnose(options?: { threads?: number }): Promise<Diagnosis> {
  return (await import('./core/runtime/diagnose.js')).diagnose(options);
}

/** Trains and measures what `options.out` still lacks of a grid of settings, and writes its reports there. */
export async function ablate(config: AblationConfig, options: AblationOptions): Promise<AblationResult> {
  const { runAblation } = await import('./core/evaluation/ablation/ablate.js');
  return runAblation(config, options, { openEngine, builtInPlugins: builtInPlugins(), presets: PRESETS });
}
