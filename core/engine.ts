import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Store } from '../storage/index.js';
import type { DocumentInput, JudgedQuery, Label } from './contracts/documents.js';
import type * as api from './contracts/engine.js';
import type { ProgressEvent } from './contracts/events.js';
import type { AnyPlugin, PluginContext } from './contracts/plugin.js';
import type * as research from './contracts/research.js';
import type { Settings, SettingsInput } from './contracts/settings.js';
import { PdmrError } from './errors.js';
import type { PassageScorer } from './evaluation/analysis/weak-passages.js';
import { createCache } from './indexing/cache.js';
import { Corpus } from './indexing/corpus.js';
import { Indexer } from './indexing/indexer.js';
import type { ModelFiles } from './model/hub/index.js';
import { ModelLibrary } from './model/model-library.js';
import { Operations } from './operations.js';
import { PluginHost } from './plugin-host/host.js';
import { Device } from './runtime/device.js';
import { ModelSlot } from './search/model-slot.js';
import { Searcher } from './search/searcher.js';
import type { TrainingContext } from './training/course.js';
import { checkTrainOptions } from './training/planning.js';
import { trainingStatus } from './training/status.js';
import { train } from './training/train.js';
import { readTrainingCorpus } from './training/training-corpus.js';

/** Where a snapshot keeps its copies of pretrained models. */
const SNAPSHOT_MODELS = 'models';

/** The index remembers a backbone's folder, and later commands may run from anywhere. */
function withAbsoluteBackbone(settings: SettingsInput | undefined): SettingsInput | undefined {
  const backbone = settings?.backbone;
  return typeof backbone === 'string' && existsSync(backbone)
    ? { ...settings, backbone: resolve(backbone) }
    : settings;
}

/** Joins storage, plugins and models behind the library's API. */
export class IndexEngine implements api.Engine {
  private readonly operations = new Operations();
  private readonly store: Store;
  private readonly corpus: Corpus;
  private readonly device: Device;
  private readonly models: ModelLibrary;
  private readonly host: PluginHost;
  private readonly indexer: Indexer;
  private readonly slot: ModelSlot;
  private readonly searcher: Searcher;
  /** The pretrained models that plugins have asked for, by name. */
  private readonly pluginModels = new Map<string, ModelFiles>();

  constructor(
    private readonly options: api.EngineOptions,
    plugins: readonly AnyPlugin[],
    presets: Record<string, Settings>,
    private readonly scorePassages: PassageScorer,
  ) {
    this.store = new Store(options.index ?? '.pdmr');
    this.corpus = new Corpus(this.store, presets);
    this.device = new Device(options.device, options.threads);
    this.models = new ModelLibrary(async (name) => {
      this.pluginModels.set(name, await this.resolveModel(name));
      return this.pluginModels.get(name)!;
    }, this.device);
    this.host = new PluginHost(plugins, (plugin) => this.contextFor(plugin));
    const { corpus, host, models, report } = this;
    this.indexer = new Indexer({
      corpus,
      host,
      report,
      settings: withAbsoluteBackbone(options.settings),
      rebuild: options.rebuild,
    });
    this.slot = new ModelSlot(this.store.files, this.device);
    this.searcher = new Searcher({
      corpus,
      models,
      slot: this.slot,
      pipelineOf: (view) => this.indexer.pipelineOf(view),
    });
  }

  index(paths: string[], options: api.IndexOptions = {}): Promise<api.IndexResult> {
    return this.operations.run(options.signal, (signal) => this.indexer.index(paths, { ...options, signal }));
  }

  add(documents: DocumentInput[], options: api.Abortable = {}): Promise<api.IndexResult> {
    return this.operations.run(options.signal, (signal) => this.indexer.add(documents, { signal }));
  }

  remove(ids: string[]): Promise<{ removed: number }> {
    return this.operations.run(undefined, () => this.indexer.remove(ids));
  }

  addLabels(labels: (string | Label)[], options?: { replace?: boolean }): Promise<api.LabelResult> {
    return this.operations.run(undefined, () => this.indexer.addLabels(labels, options));
  }

  train(options: api.TrainOptions = {}): Promise<api.TrainResult> {
    return this.operations.run(options.signal, async (signal) => {
      checkTrainOptions(options);
      return this.asTrainer({ ...options, signal }, (context) => train(context, options));
    });
  }

  generateQueries(options: api.Abortable = {}): Promise<void> {
    return this.operations.run(options.signal, (signal) =>
      this.asTrainer({ signal }, async (context) => {
        if (context.pipeline.samplesQueries) return;
        const { generatedQueries } = await import('./training/generated-queries.js');
        const { documents } = await readTrainingCorpus(this.corpus, signal);
        await generatedQueries(documents, { ...context, cache: context.queryCache });
      }),
    );
  }

  search(query: string, options: api.SearchOptions = {}): Promise<api.SearchResult> {
    return this.operations.run(options.signal, (signal) =>
      this.searcher.search(query, { ...options, signal }),
    );
  }

  searchMany(queries: string[], options: api.SearchOptions = {}): Promise<api.SearchResult[]> {
    return this.operations.run(options.signal, (signal) =>
      this.searcher.searchMany(queries, { ...options, signal }),
    );
  }

  evaluate(queries: string | JudgedQuery[], options: api.EvaluateOptions = {}): Promise<api.Evaluation> {
    return this.operations.run(options.signal, async (signal) => {
      const [{ evaluate }, { readJudgedQueries }] = await Promise.all([
        import('./evaluation/evaluate.js'),
        import('./corpus/queries.js'),
      ]);
      const judged = typeof queries === 'string' ? await readJudgedQueries(queries, options.split) : queries;
      return evaluate(judged, this.searcher, this.report, { ...options, signal });
    });
  }

  get(id: string): Promise<api.DocumentView> {
    return this.operations.run(undefined, () => this.indexer.get(id));
  }

  status(): Promise<api.Status> {
    return this.operations.run(undefined, () =>
      this.corpus.read((view) => ({ ...this.indexer.statusOf(view), ...trainingStatus(view) })),
    );
  }

  check(options: { repair?: boolean } = {}): Promise<api.CheckResult> {
    return this.operations.run(undefined, async () => {
      if (!options.repair) return this.indexer.check();
      const { restoreSearchFiles } = await import('./training/restore.js');
      const restored = await restoreSearchFiles(this.corpus, this.device, (name, revision) =>
        this.resolveModel(name, revision),
      );
      const result = await this.indexer.check(options);
      return { ...result, repaired: [...restored, ...(result.repaired ?? [])] };
    });
  }

  snapshot(folder: string): Promise<void> {
    return this.operations.run(undefined, async () => {
      // Preparing to search loads the guides' models, which tells which ones the copy needs.
      await this.searcher.read(false, async () => undefined);
      const models = [...this.pluginModels.values()].map((files) => ({
        folder: files.folder,
        relativePath: files.cachePath,
      }));
      await this.indexer.snapshot(folder, models);
    });
  }

  estimate(paths: string[], options: api.IndexOptions & api.TrainOptions = {}): Promise<research.Estimate> {
    return this.operations.run(options.signal, async (signal) => {
      const { estimate } = await import('./estimation/estimate.js');
      const { corpus, host, device } = this;
      return estimate(
        paths,
        { corpus, host, device, settings: this.options.settings },
        { ...options, signal },
      );
    });
  }

  analyze(options: research.AnalyzeOptions = {}): Promise<research.Analysis> {
    return this.operations.run(options.signal, async (signal) => {
      const { analyze } = await import('./evaluation/analysis/analyze.js');
      const { corpus, report, scorePassages } = this;
      const resolveModel = (name: string): Promise<ModelFiles> => this.resolveModel(name);
      return analyze({ corpus, report, scorePassages, resolveModel }, { ...options, signal });
    });
  }

  export(options: research.ExportOptions): Promise<research.ExportResult> {
    return this.operations.run(options.signal, async (signal) => {
      const { exportTraining } = await import('./exchange/export.js');
      return this.asTrainer({ signal }, (context) => exportTraining(context, options));
    });
  }

  import(folder: string): Promise<research.ImportResult> {
    return this.operations.run(undefined, async (signal) => {
      const { importModel } = await import('./exchange/import.js');
      return this.asTrainer({ signal }, (context) => importModel(context, folder));
    });
  }

  async close(): Promise<void> {
    await this.operations.close();
    await Promise.all([this.slot.close(), this.models.close()]);
  }

  /** Takes the training lock, applies pending settings and labels, and runs `work` with the index as it then is. */
  private async asTrainer<Result>(
    options: api.LabelOptions & api.Abortable,
    work: (context: TrainingContext) => Promise<Result>,
  ): Promise<Result> {
    const { store, corpus, device, report } = this;
    // Fails where there is no index, which taking the lock would create.
    store.lastCommit();
    const lock = await store.lock('training');
    try {
      await this.indexer.update(options);
      return await work({
        store,
        corpus,
        device,
        report,
        pipeline: await corpus.read((view) => this.indexer.pipelineOf(view)),
        rebuild: this.options.rebuild,
        queryCache: createCache(store, 'queries'),
        resolveModel: (name, revision) => this.resolveModel(name, revision),
        signal: options.signal,
      });
    } finally {
      await lock.release();
    }
  }

  private readonly report = (event: ProgressEvent): void => {
    this.options.onProgress?.(event);
    this.indexer.activePipeline?.emit(event);
  };

  private async resolveModel(name: string, revision?: string): Promise<ModelFiles> {
    const { resolveModel } = await import('./model/hub/index.js');
    const extraCaches = [join(this.store.folder, SNAPSHOT_MODELS)];
    return resolveModel(name, {
      revision,
      extraCaches,
      report: this.report,
      signal: this.operations.signal(),
    });
  }

  private contextFor({ kind, name }: AnyPlugin): PluginContext {
    return {
      models: this.models,
      cache: createCache(this.store, `${kind} ${name}`),
      report: this.report,
      signal: () => this.operations.signal(),
      inputError: (message) => new PdmrError('BAD_INPUT', message),
    };
  }
}
