import { Spool } from '../../storage/index.js';
import type { Document } from '../contracts/documents.js';
import type { IndexOptions } from '../contracts/engine.js';
import type { AnyPlugin, PluginKind, WorkEstimate } from '../contracts/plugin.js';
import type { LlmUsage } from '../contracts/research.js';
import { Catalog } from '../indexing/catalog.js';
import { Changes } from '../indexing/changes.js';
import { batches } from '../batches.js';
import type { Corpus } from '../indexing/corpus.js';
import { HELD_BACK_ONE_IN } from '../indexing/held-back.js';
import { loadLabels } from '../indexing/label-import.js';
import type { CorpusState } from '../indexing/records.js';
import { SourceScan } from '../indexing/scan.js';
import type { PluginHost } from '../plugin-host/host.js';
import type { Pipeline } from '../plugin-host/pipeline.js';
import { pluginFailure } from '../plugin-host/stage.js';
import { completeOptions } from '../settings/options.js';
import { DRAWS_PER_EPOCH } from '../training/sampler.js';

export const CHARACTERS_PER_PASSAGE = 600;
const DOCUMENTS_PER_READ = 500;

/** The corpus as it would be after `index`. */
export interface CorpusSize {
  documents: number;
  passages: number;
  /** Generated queries, and the pairs of a labelled query and a primary passage. */
  queries: number;
  labelledPairs: number;
  /** For the documents that would be segmented. */
  llm: LlmUsage;
}

export interface SizeContext {
  corpus: Corpus;
  host: PluginHost;
  pipeline: Pipeline;
  stored?: { state: CorpusState; catalog: Catalog };
}

type Estimator = (document: Pick<Document, 'title' | 'text'>, passages: number) => WorkEstimate;

function estimatorOf(
  kind: Exclude<PluginKind, 'guide' | 'filter'>,
  { host, pipeline }: SizeContext,
): Estimator {
  const choice = pipeline.settings[kind];
  const plugin: AnyPlugin = host.find(kind, choice.name);
  const options = completeOptions(plugin, choice.options);
  return ({ title, text }, passages) => {
    try {
      return plugin.estimate?.({ title, text, passages }, options) ?? {};
    } catch (error) {
      throw pluginFailure(plugin, error);
    }
  };
}

async function sizeAfter(changes: Changes, context: SizeContext, options: IndexOptions): Promise<CorpusSize> {
  const { corpus, pipeline } = context;
  const [segment, generate, align] = (['segmentation', 'generator', 'alignment'] as const).map((kind) =>
    estimatorOf(kind, context),
  );
  const size: CorpusSize = {
    documents: 0,
    passages: 0,
    queries: 0,
    labelledPairs: 0,
    llm: { requests: 0, promptTokens: 0, completionTokens: 0 },
  };
  const given = new Map<string, number>();
  for (const { document } of await loadLabels(options.labels ?? []))
    given.set(document, (given.get(document) ?? 0) + 1);

  const add = (document: Document, entry = changes.catalog.byId(document.id), isSameText = true): void => {
    const isSegmented = isSameText && entry?.stages.segmentation === pipeline.fingerprints.segmentation;
    const passages = isSegmented
      ? entry.passages
      : Math.max(1, Math.round(document.text.length / CHARACTERS_PER_PASSAGE));
    const generated = generate(document, passages);
    // Labels that are given again are mostly those already stored.
    const labels = Math.max(given.get(document.id) ?? 0, options.replaceLabels ? 0 : (entry?.labels ?? 0));
    size.documents++;
    size.passages += passages;
    size.queries += generated.pairs ?? passages * DRAWS_PER_EPOCH;
    size.labelledPairs += labels * (1 - 1 / HELD_BACK_ONE_IN) * (align(document, passages).pairs ?? 1);
    for (const { llm } of isSegmented ? [] : [segment(document, passages), generated]) {
      for (const key of ['requests', 'promptTokens', 'completionTokens'] as const)
        size.llm[key] += llm?.[key] ?? 0;
    }
  };

  for (const { id, entry, hashes } of changes.incoming.values())
    add(changes.document(id), entry, entry?.hashes.text === hashes.text);
  const replaced = new Set(Array.from(changes.incoming.values(), ({ entry }) => entry));
  const staying = [...changes.catalog].filter((entry) => !replaced.has(entry) && !changes.removed.has(entry));
  for (const batch of batches(staying, DOCUMENTS_PER_READ)) {
    await corpus.read((view) =>
      batch.forEach(({ number }) => view.catalog.byNumber(number) && add(view.document(number))),
    );
  }
  return size;
}

/** Reads the sources and runs no plugin's stage. */
export async function corpusSize(
  paths: string[],
  context: SizeContext,
  options: IndexOptions,
): Promise<CorpusSize> {
  const { corpus, stored } = context;
  const contents = Spool.temporary();
  try {
    const changes = new Changes(
      stored?.catalog ?? new Catalog(),
      stored?.state.setup.sources ?? [],
      contents,
    );
    await new SourceScan(changes, corpus.store.folder, options, () => undefined).run(paths);
    return await sizeAfter(changes, context, options);
  } finally {
    contents.discard();
  }
}
