import type { DecodedDocument, DecodingRequest } from '../contracts/decoding.js';
import type { Document, Json, Passage } from '../contracts/documents.js';
import type { ProgressEvent } from '../contracts/events.js';
import type { Loss } from '../contracts/loss.js';
import { type AnyPlugin, PLUGIN_KINDS, type PluginKind } from '../contracts/plugin.js';
import type { PluginChoice, Settings } from '../contracts/settings.js';
import type {
  AlignmentRequest,
  Guide,
  Identifier,
  PassageRequest,
  QuerySampleRequest,
  SegmentedDocument,
} from '../contracts/stages.js';
import { completeOptions, isJson } from '../settings/options.js';
import { checkedGuide } from './checked-guide.js';
import { type Fingerprints, lazyFingerprints, pluginFingerprint } from './fingerprints.js';
import type { PluginHost } from './host.js';
import {
  checkedAlignment,
  checkedIdentifiers,
  checkedPassages,
  checkedQueries,
  checkedRanking,
  checkedTargets,
  demand,
} from './results.js';
import { Stage } from './stage.js';

export type { Fingerprints } from './fingerprints.js';
export { skipsDocument } from './stage.js';

/** What the manifest keeps about an active plugin. */
export interface PluginRecord {
  kind: PluginKind;
  name: string;
  version: string;
  outputVersion: number;
  package?: string;
  costly?: boolean;
}

export interface ActiveGuide {
  name: string;
  /** Covers the guide alone. Its entries must also be redone when a document's passages change. */
  fingerprint: string;
  guide: Guide;
}

/** The plugins that one set of settings picks. Each is looked up and applied on first use. */
export class Pipeline {
  readonly fingerprints: Fingerprints;
  private readonly stages = new Map<string, Stage>();
  private activeGuides: ActiveGuide[] | undefined;

  constructor(
    private readonly host: PluginHost,
    readonly settings: Settings,
    private readonly recorded: readonly PluginRecord[],
  ) {
    this.fingerprints = lazyFingerprints(settings, (kind, name) => this.find(kind, name));
  }

  async segment(document: Document): Promise<Passage[]> {
    const stage = this.stage('segmentation');
    return stage.runAsync(document.id, async () =>
      checkedPassages(await stage.hooks.segmentation.promise(document), document),
    );
  }

  get hasIdentifierFit(): boolean {
    return this.stage('identifier').hooks.identifierFit.taps.length > 0;
  }

  async fitIdentifiers(corpus: AsyncIterable<SegmentedDocument>): Promise<Json | undefined> {
    const stage = this.stage('identifier');
    return stage.runAsync(undefined, async () => {
      const state: unknown = await stage.hooks.identifierFit.promise(corpus);
      demand(state === undefined || isJson(state), 'plain JSON from "identifierFit"');
      return state;
    });
  }

  async identify(document: SegmentedDocument, state: Json | undefined): Promise<Identifier[][]> {
    const stage = this.stage('identifier');
    return stage.runAsync(document.id, async () =>
      checkedIdentifiers(await stage.hooks.identifier.promise({ document, state }), document),
    );
  }

  /** True where queries come from `sampleQuery`, false where they come from `generateQueries`. */
  get samplesQueries(): boolean {
    return this.stage('generator').hooks.querySample.taps.length > 0;
  }

  get passagesAtOnce(): number {
    return this.stage('generator').plugin.passagesAtOnce ?? 8;
  }

  sampleQuery(request: QuerySampleRequest): string {
    const stage = this.stage('generator');
    return stage.run(request.document.id, () => {
      const query = stage.hooks.querySample.call(request);
      demand(typeof query === 'string', 'a string');
      return query;
    });
  }

  async generateQueries(request: PassageRequest): Promise<string[]> {
    const stage = this.stage('generator');
    return stage.runAsync(request.document.id, async () =>
      checkedQueries(await stage.hooks.queryGenerate.promise(request)).filter((query) => query.trim()),
    );
  }

  /** Keeps every query where the settings name no filter. */
  async filterQueries(queries: string[], request: PassageRequest): Promise<string[]> {
    if (!this.settings.filter || queries.length === 0) return queries;
    const stage = this.stage('filter');
    return stage.runAsync(request.document.id, async () => {
      const kept = checkedQueries(await stage.hooks.queryFilter.promise([...queries], request));
      const given = new Set(queries);
      demand(
        kept.every((query) => given.has(query)),
        'only queries that it was given',
      );
      return kept;
    });
  }

  async align(request: AlignmentRequest): Promise<number[]> {
    const stage = this.stage('alignment');
    return stage.runAsync(request.document.id, async () =>
      checkedAlignment(await stage.hooks.alignment.promise(request), request.document),
    );
  }

  loss(): Loss {
    const stage = this.stage('loss');
    const loss = stage.run(undefined, () => {
      const made = stage.hooks.loss.call();
      demand(
        typeof made?.prepare === 'function' && typeof made.compute === 'function',
        '"prepare" and "compute"',
      );
      return made;
    });
    return {
      prepare: (example) => stage.run(undefined, () => checkedTargets(loss.prepare(example), example)),
      compute: (inputs, ops) =>
        stage.run(undefined, () => {
          const losses = loss.compute(inputs, ops);
          const [examples] = inputs.logProbs.shape;
          demand(losses?.shape?.length === 1 && losses.shape[0] === examples, 'one loss for each example');
          return losses;
        }),
    };
  }

  /** Fails on an unknown name, whether or not there is a model to decode. */
  requireDecoding(name: string): void {
    this.find('decoding', name);
  }

  /** A `decodingName` other than that of the settings runs with its default options. */
  async decode(request: DecodingRequest, decodingName?: string): Promise<DecodedDocument[]> {
    const stage = this.stage('decoding', decodingName);
    return stage.runAsync(undefined, async () =>
      checkedRanking(await stage.hooks.decoding.promise(request), request),
    );
  }

  get guides(): ActiveGuide[] {
    return (this.activeGuides ??= this.settings.guides.map((choice) => ({
      name: choice.name,
      fingerprint: pluginFingerprint(this.find('guide', choice.name), choice),
      guide: checkedGuide(this.stage('guide', choice.name)),
    })));
  }

  isCostly(kind: PluginKind): boolean {
    return this.records.some((record) => record.kind === kind && record.costly);
  }

  /** A plugin that is not installed keeps the record that it had. */
  get records(): PluginRecord[] {
    return PLUGIN_KINDS.flatMap((kind) =>
      this.choices(kind).flatMap(({ name }) => {
        const source =
          this.host.lookUp(kind, name) ?? this.recorded.find((old) => old.kind === kind && old.name === name);
        if (!source) return [];
        const record: PluginRecord = {
          kind,
          name,
          version: source.version,
          outputVersion: source.outputVersion,
        };
        if (source.package) record.package = source.package;
        if (source.costly) record.costly = true;
        return [record];
      }),
    );
  }

  /** Tells the plugins that are in use so far. */
  emit(event: ProgressEvent): void {
    for (const stage of this.stages.values()) stage.run(undefined, () => stage.hooks.progress.call(event));
  }

  private choices(kind: PluginKind): PluginChoice[] {
    if (kind === 'guide') return this.settings.guides;
    const choice = this.settings[kind];
    return choice ? [choice] : [];
  }

  private find(kind: PluginKind, name: string): AnyPlugin {
    return this.host.find(kind, name, this.recorded);
  }

  private stage(kind: PluginKind, name = this.choices(kind)[0].name): Stage {
    const key = `${kind} ${name}`;
    let stage = this.stages.get(key);
    if (!stage) {
      const plugin = this.find(kind, name);
      const given = this.choices(kind).find((choice) => choice.name === name)?.options ?? {};
      stage = new Stage(plugin, completeOptions(plugin, given), this.host.makeContext(plugin));
      this.stages.set(key, stage);
    }
    return stage;
  }
}
