import type { DocumentInput, Label } from '../contracts/documents.js';
import type { Abortable, DocumentView, IndexOptions, IndexResult } from '../contracts/engine.js';
import type { CheckResult, LabelOptions, LabelResult, Status } from '../contracts/engine.js';
import type { Report } from '../contracts/events.js';
import type { Settings, SettingsInput } from '../contracts/settings.js';
import { normaliseDocument } from '../corpus/normalise-document.js';
import { quoted } from '../corpus/problems.js';
import { PdmrError } from '../errors.js';
import type { PluginHost } from '../plugin-host/host.js';
import type { Pipeline } from '../plugin-host/pipeline.js';
import { resolveSettings } from '../settings/resolve.js';
import type { Catalog, CatalogEntry } from './catalog.js';
import type { Changes } from './changes.js';
import { type Corpus, type CorpusView, passageView } from './corpus.js';
import { type IngestContext, type IngestRequest, lockForIngest, runIngest } from './ingest.js';
import type { Setup } from './records.js';
import { setupOf } from './settings-change.js';
import type { ModelFolder } from './snapshot.js';
import { pathOf } from './source-list.js';
import { counted } from './wording.js';
import { writeCorpus } from './writer.js';

export interface IndexerOptions {
  corpus: Corpus;
  host: PluginHost;
  /** Applied, and remembered, by the first change. */
  settings?: SettingsInput;
  rebuild?: boolean;
  report?: Report;
}

function requireList(value: unknown, what: string, isItem: (item: unknown) => boolean = () => true): void {
  if (!Array.isArray(value) || !value.every(isItem))
    throw new PdmrError('BAD_USAGE', `Give a list of ${what}.`);
}

const isString = (item: unknown): boolean => typeof item === 'string';

function find(catalog: Catalog, id: string): CatalogEntry {
  const entry = catalog.byId(id);
  if (entry) return entry;
  throw new PdmrError(
    'UNKNOWN_DOCUMENT',
    `No document has the id ${quoted(id)}. Use an id as a query prints it.`,
  );
}

/** Everything that changes or describes the documents of an index. */
export class Indexer {
  private readonly corpus: Corpus;
  private readonly report: Report;
  private pendingSettings: SettingsInput | undefined;
  private latest: { json: string; pipeline: Pipeline } | undefined;

  constructor(private readonly options: IndexerOptions) {
    this.corpus = options.corpus;
    this.report = options.report ?? (() => undefined);
    this.pendingSettings = options.settings;
  }

  async index(paths: string[], options: IndexOptions = {}): Promise<IndexResult> {
    requireList(paths, 'paths', isString);
    requireList(options.exclude ?? [], 'globs to exclude', isString);
    const { SourceScan } = await import('./scan.js');
    const gather = (changes: Changes): Promise<void> =>
      new SourceScan(changes, this.corpus.store.folder, options, this.report).run(paths);
    return this.ingest({ ...options, gather, needsIndex: paths.length === 0, checksAll: true });
  }

  async add(inputs: DocumentInput[], { signal }: Abortable = {}): Promise<IndexResult> {
    requireList(inputs, 'documents');
    const positions = new Map<string, number>();
    const documents = Array.from(inputs, (input, i) => {
      const document = normaliseDocument(input, `document ${i + 1}`);
      const first = positions.get(document.id);
      positions.set(document.id, i + 1);
      if (first === undefined) return document;
      const problem = `Documents ${first} and ${i + 1} both have the id ${quoted(document.id)}`;
      throw new PdmrError('DUPLICATE_ID', `${problem}. Change one.`);
    });
    let replaced: CatalogEntry[] = [];
    const gather = (changes: Changes): void => {
      if (documents.length === 0 && changes.catalog.size === 0) {
        throw new PdmrError('EMPTY_CORPUS', 'There are no documents to add. Give at least one.');
      }
      for (const document of documents) {
        const { source = null, file = '' } = changes.catalog.byId(document.id) ?? {};
        changes.offer(document, { source, file, fileHash: null });
      }
      replaced = [...changes.incoming.values()].flatMap(({ entry }) => entry ?? []);
    };
    const result = await this.corpus.store.inOneTurn(() => this.ingest({ gather, signal }));
    this.warnOfReturn(replaced, 'replaced');
    return result;
  }

  /** It needs no plugin. An unknown id is an error, and nothing is removed. */
  async remove(ids: string[]): Promise<{ removed: number }> {
    requireList(ids, 'ids', isString);
    const { corpus } = this;
    // Throws where there is no index, which the lock would make.
    corpus.store.lastCommit();
    const lock = await lockForIngest(corpus.store, this.report);
    try {
      const entries = await corpus.read(({ catalog }) => Array.from(new Set(ids), (id) => find(catalog, id)));
      // One commit, or a run that was killed would leave ids that the same command then refuses.
      await writeCorpus(corpus, (writer) => entries.forEach((entry) => writer.remove(entry)));
      this.warnOfReturn(entries, 'removed');
      return { removed: entries.length };
    } finally {
      await lock.release();
    }
  }

  async addLabels(labels: (string | Label)[], { replace }: { replace?: boolean } = {}): Promise<LabelResult> {
    requireList(labels, 'labels or paths');
    return (await this.update({ labels, replaceLabels: replace })) ?? { added: 0, unknown: 0 };
  }

  /** Applies the given settings and labels, and finishes an interrupted change of settings. Training starts with it. */
  async update({ labels, replaceLabels, signal }: LabelOptions & Abortable = {}): Promise<
    LabelResult | undefined
  > {
    return (await this.ingest({ labels, replaceLabels, signal, needsIndex: true })).labels;
  }

  get(id: string): Promise<DocumentView> {
    return this.corpus.read((view) => {
      const { passages, ...document } = view.document(find(view.catalog, id).number);
      return { ...document, passages: passages.map(passageView) };
    });
  }

  statusOf({
    state,
    catalog,
    settings,
    store: { manifest },
  }: CorpusView): Omit<Status, 'untrained' | 'training'> {
    const { store } = this.corpus;
    const counts = new Map<string | null, number>();
    for (const { source } of catalog) counts.set(source, (counts.get(source) ?? 0) + 1);
    const sources = state.setup.sources.map((source) => ({
      name: source.name,
      path: pathOf(source, store.folder),
      documents: counts.get(source.key) ?? 0,
    }));
    const bytes = store.bytes();
    return {
      ...state.counts,
      bytes,
      formatVersion: manifest.format,
      sources,
      settings: structuredClone(settings),
    };
  }

  status(): Promise<Omit<Status, 'untrained' | 'training'>> {
    return this.corpus.read((view) => this.statusOf(view));
  }

  /** With `repair`, `problems` holds what is still wrong afterwards. */
  async check({ repair = false }: { repair?: boolean } = {}): Promise<CheckResult> {
    const { corpus, report } = this;
    const { store } = corpus;
    if (!repair) {
      const problems = await (await import('./check.js')).findProblems(store);
      return { ok: problems.length === 0, problems };
    }
    return (await import('./repair.js')).repair({
      store,
      report,
      defaultSetup: () => setupOf(this.resolve(this.pendingSettings, undefined), []),
      restage: () => runIngest(this.context(undefined), { needsIndex: true }),
    });
  }

  async snapshot(folder: string, models?: readonly ModelFolder[]): Promise<void> {
    await (await import('./snapshot.js')).snapshot(this.corpus, folder, models);
  }

  /** The pipeline that reads this commit: the same object while the settings stay the same. */
  pipelineOf({ settings, state }: CorpusView): Pipeline {
    const pipeline = this.pipeline(settings, state.setup);
    for (const { name, fingerprint } of pipeline.guides) {
      const stored = state.guides.find((guide) => guide.active && guide.name === name);
      if (stored && stored.fingerprint !== fingerprint) {
        const problem = `The guide ${quoted(name)} has changed since it indexed the documents`;
        throw new PdmrError('REBUILD_REQUIRED', `${problem}. Run "pdmr-engine index" to redo it.`);
      }
    }
    return pipeline;
  }

  /** The one last used, whose plugins hear progress events. */
  get activePipeline(): Pipeline | undefined {
    return this.latest?.pipeline;
  }

  private pipeline(settings: Settings, setup: Setup | undefined): Pipeline {
    const json = JSON.stringify(settings);
    if (this.latest?.json !== json)
      this.latest = { json, pipeline: this.options.host.pipeline(settings, setup?.plugins) };
    return this.latest.pipeline;
  }

  private resolve(input: SettingsInput | undefined, setup: Setup | undefined): Pipeline {
    const { corpus, host } = this.options;
    const finder: Pick<PluginHost, 'find'> = { find: (kind, name) => host.find(kind, name, setup?.plugins) };
    return this.pipeline(
      resolveSettings(input, setup && corpus.settingsOf(setup), corpus.presets, finder),
      setup,
    );
  }

  private context(input: SettingsInput | undefined): IngestContext {
    const { corpus, rebuild = false } = this.options;
    return { corpus, rebuild, report: this.report, pipelineFor: (setup) => this.resolve(input, setup) };
  }

  private async ingest(request: IngestRequest): Promise<IndexResult> {
    const result = await runIngest(this.context(this.pendingSettings), request);
    if (!request.dryRun) this.pendingSettings = undefined;
    return result;
  }

  private warnOfReturn(entries: CatalogEntry[], verb: string): void {
    const sourced = entries.filter(({ source }) => source !== null);
    if (sourced.length === 0) return;
    const which = sourced.length === 1 ? quoted(sourced[0].id) : counted(sourced.length, `${verb} document`);
    const message = `The next "index" brings back ${which} from the source, unless you change the source or use --exclude.`;
    this.report({ type: 'notice', level: 'info', message });
  }
}
