import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../contracts/documents.js';
import type { AnyPlugin, PluginContext } from '../contracts/plugin.js';
import type { Settings } from '../contracts/settings.js';
import { messageOf } from '../errors.js';
import { completeOptions } from '../settings/options.js';
import { insist, KIND_CHECKS } from './conformance-checks.js';
import { createTestContext } from './conformance-context.js';
import { sampleCorpus } from './conformance-corpus.js';
import { PluginHost } from './host.js';
import type { Pipeline } from './pipeline.js';
import { assertPlugin } from './shape.js';

export { createTestContext } from './conformance-context.js';

export interface ConformanceOptions {
  /** The plugin's own options. */
  options?: Record<string, Json>;
  /** Replaces parts of the test context, such as its stand-in models. */
  context?: Partial<PluginContext>;
}

export interface ConformanceResult {
  name: string;
  ok: boolean;
  problem?: string;
}

/** A pipeline with this plugin as its only stage. */
export function soloPipeline(
  plugin: AnyPlugin,
  { options = {}, context }: ConformanceOptions = {},
): Pipeline {
  const choice = { name: plugin.name, options };
  const settings = plugin.kind === 'guide' ? { guides: [choice] } : { guides: [], [plugin.kind]: choice };
  return new PluginHost([plugin], () => createTestContext(context)).pipeline(settings as Settings);
}

/** Runs the checks for the plugin's kind. A fault in the plugin gives a failed result, not an exception. */
export async function checkPlugin(
  plugin: AnyPlugin,
  { options = {}, context }: ConformanceOptions = {},
): Promise<ConformanceResult[]> {
  const results: ConformanceResult[] = [];
  const check = async (name: string, run: () => unknown): Promise<boolean> => {
    try {
      await run();
      results.push({ name, ok: true });
      return true;
    } catch (error) {
      results.push({ name, ok: false, problem: messageOf(error) });
      return false;
    }
  };

  const isUsable = await check('valid definition', () => {
    assertPlugin(plugin);
    completeOptions(plugin, options);
  });
  if (!isUsable) return results;

  // One cache serves every start, as an index's does, so a plugin may rely on it to repeat itself.
  const shared = createTestContext(context);
  const start = (): Pipeline => soloPipeline(plugin, { options, context: shared });
  const { exercise, checks = {} } = KIND_CHECKS[plugin.kind];
  const corpus = sampleCorpus();
  let output: unknown;
  if (!(await check('well-formed results', async () => (output = await exercise(start(), corpus)))))
    return results;

  await check('input left unchanged', () =>
    insist(isDeepStrictEqual(corpus, sampleCorpus()), 'It changed a document that it was given.'),
  );
  await check('deterministic', async () =>
    insist(
      isDeepStrictEqual(await exercise(start(), sampleCorpus()), output),
      'The same input gave other results.',
    ),
  );
  for (const [name, run] of Object.entries(checks)) await check(name, () => run(start));
  return results;
}
