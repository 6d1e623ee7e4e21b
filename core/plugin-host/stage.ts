import type { Json } from '../contracts/documents.js';
import type { AnyPlugin, PluginContext, PluginKind } from '../contracts/plugin.js';
import { messageOf, PdmrError, throwIfAborted } from '../errors.js';
import { toPdmrError } from '../indexing/errors.js';
import { createHooks, type Hooks } from './hooks.js';

/** A plugin of each kind must tap one of these. */
const REQUIRED_HOOKS: Record<PluginKind, (keyof Hooks)[]> = {
  segmentation: ['segmentation'],
  identifier: ['identifier'],
  generator: ['querySample', 'queryGenerate'],
  filter: ['queryFilter'],
  alignment: ['alignment'],
  loss: ['loss'],
  decoding: ['decoding'],
  guide: ['guide'],
};

const SYNC_HOOKS = new Set(['querySample', 'loss', 'guide', 'progress']);
const MAX_REASON_CHARACTERS = 400;

/** Whether the plugin gave up on one document only, so that the run can go on without it. */
export function skipsDocument(error: unknown): boolean {
  return (error as { skipDocument?: unknown } | null | undefined)?.skipDocument === true;
}

function refusePromise<Result>(result: Result): Result {
  if (!(result instanceof Promise)) return result;
  // Nobody awaits it, and an unhandled rejection would end the process.
  result.catch(() => undefined);
  throw new Error('it returned a promise where the engine cannot wait for one');
}

/** Tapable neither awaits an async function given to `tap` nor accepts a plain one in `tapPromise`. */
function createForgivingHooks(): Hooks {
  const hooks = createHooks();
  for (const name of Object.keys(hooks) as (keyof Hooks)[]) {
    hooks[name].intercept({
      register(tap) {
        if (tap.type === 'async') return tap;
        const call = tap.fn as (...args: unknown[]) => unknown;
        return SYNC_HOOKS.has(name)
          ? { ...tap, fn: (...args: unknown[]) => refusePromise(call(...args)) }
          : { ...tap, type: 'promise', fn: async (...args: unknown[]) => call(...args) };
      },
    });
  }
  return hooks;
}

/** One plugin, applied to a hook table of its own, so that every failure has one owner. */
export class Stage {
  readonly hooks = createForgivingHooks();

  constructor(
    readonly plugin: AnyPlugin,
    options: Record<string, Json>,
    private readonly context: PluginContext,
  ) {
    this.run(undefined, () => {
      refusePromise(plugin.apply(this.hooks, options, context));
      const required = REQUIRED_HOOKS[plugin.kind];
      if (!required.some((name) => this.hooks[name].taps.length > 0)) {
        throw new Error(`it does not tap the hook ${required.join(' or ')}`);
      }
    });
  }

  run<Result>(documentId: string | undefined, work: () => Result): Result {
    try {
      return refusePromise(work());
    } catch (error) {
      throw this.blame(error, documentId);
    }
  }

  async runAsync<Result>(documentId: string | undefined, work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      throw this.blame(error, documentId);
    }
  }

  private blame(error: unknown, documentId: string | undefined): Error {
    // A plugin that reads the trie or the cache can meet damage, which is no fault of its own.
    const known = toPdmrError(error);
    if (known instanceof PdmrError) return known;
    throwIfAborted(this.context.signal());
    return pluginFailure(this.plugin, error, documentId);
  }
}

export function pluginFailure({ kind, name }: AnyPlugin, error: unknown, documentId?: string): PdmrError {
  const where = documentId === undefined ? '' : ` on document ${JSON.stringify(documentId)}`;
  const reason = messageOf(error)
    .slice(0, MAX_REASON_CHARACTERS)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .replace(/\.$/, '');
  const message = `The ${kind} plugin "${name}" failed${where}: ${reason}.`;
  const failure = new PdmrError('PLUGIN_FAILED', message, { cause: error });
  return skipsDocument(error) ? Object.assign(failure, { skipDocument: true }) : failure;
}
