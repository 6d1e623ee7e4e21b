import { createHash } from 'node:crypto';
import { forEachAtOnce } from '../concurrency.js';
import type { Report } from '../contracts/events.js';
import type { PluginContext } from '../contracts/plugin.js';
import type { PassageRequest } from '../contracts/stages.js';
import { throwIfAborted } from '../errors.js';
import type { Pipeline } from '../plugin-host/pipeline.js';
import type { TrainingDocument } from './training-corpus.js';

export interface GenerationContext {
  pipeline: Pipeline;
  cache: PluginContext['cache'];
  report: Report;
  signal?: AbortSignal;
}

async function queriesOf(request: PassageRequest, { pipeline, cache }: GenerationContext): Promise<string[]> {
  const { id, title, passages } = request.document;
  const { title: heading, text } = passages[request.passage];
  const passage = createHash('sha256')
    .update(JSON.stringify([id, title, heading, text]))
    .digest('base64url');
  const remembered = async (fingerprint: string, make: () => Promise<string[]>): Promise<string[]> => {
    const key = `${fingerprint} ${passage}`;
    const known = (await cache.get(key)) as string[] | undefined;
    if (known) return known;
    const made = await make();
    await cache.set(key, made);
    return made;
  };
  const generated = (): Promise<string[]> =>
    remembered(pipeline.fingerprints.generator, () => pipeline.generateQueries(request));
  if (!pipeline.settings.filter) return generated();
  return remembered(pipeline.fingerprints.filter, async () =>
    pipeline.filterQueries(await generated(), request),
  );
}

/** Each passage's generated and filtered queries, by document. Each stage runs once for a passage, ever. */
export async function generatedQueries(
  documents: TrainingDocument[],
  context: GenerationContext,
): Promise<Map<TrainingDocument, string[][]>> {
  const queries = new Map(documents.map((owner) => [owner, [] as string[][]]));
  const jobs = documents.flatMap((owner) => owner.ofPassage.map((_, passage) => ({ owner, passage })));
  let done = 0;
  await forEachAtOnce(jobs, context.pipeline.passagesAtOnce, async ({ owner, passage }) => {
    throwIfAborted(context.signal);
    queries.get(owner)![passage] = await queriesOf({ document: owner.document, passage }, context);
    context.report({ type: 'work', task: 'generating queries', done: ++done, total: jobs.length });
  });
  return queries;
}
