import { DamageError, noIndex, type Store, type View } from '../../storage/index.js';
import type { Metadata } from '../contracts/documents.js';
import type { Settings } from '../contracts/settings.js';
import type { GuideIndex } from '../contracts/stages.js';
import { type Catalog, CatalogCache, type CatalogEntry } from './catalog.js';
import { readLabelRecord, readMetadata, readStoredDocument, type StoredDocument } from './documents.js';
import { compileFilter, type Filter } from './filter.js';
import { GuideReader, SealedCache } from './guide-reader.js';
import { type StoredLabel, storedLabels } from './held-back.js';
import { type CorpusState, type Setup, stateOf } from './records.js';
import { UrlMap, urlOf } from './urls.js';

export type { Catalog, CatalogEntry } from './catalog.js';
export { passageView, type StoredDocument, type StoredPassage } from './documents.js';

/** What outlives a read. Everything in it is checked against the seals of the commit that uses it. */
class Caches {
  readonly catalogs = new CatalogCache();
  readonly guides = new Map<string, GuideReader>();
  readonly metadata = new SealedCache<Metadata>();
  readonly urls = new WeakMap<Catalog, UrlMap<CatalogEntry>>();
}

/** One commit of the corpus. It is valid until the `read` that gave it ends. */
export class CorpusView {
  private loaded: Catalog | undefined;

  constructor(
    readonly store: View,
    readonly state: CorpusState,
    /** The same object until the settings change. */
    readonly settings: Settings,
    private readonly caches: Caches,
  ) {}

  get commit(): number {
    return this.store.manifest.commit;
  }

  get catalog(): Catalog {
    return (this.loaded ??= this.caches.catalogs.load(this.store, this.state));
  }

  document(number: number): StoredDocument {
    return readStoredDocument(this.store, this.entry(number));
  }

  /** In the order of their queries. */
  labels(number: number): StoredLabel[] {
    return storedLabels(readLabelRecord(this.store, this.entry(number)));
  }

  guideIndex(name: string): GuideIndex {
    const guide = this.state.guides.find((other) => other.active && other.name === name);
    if (!guide) throw new DamageError(`the guide ${JSON.stringify(name)} has not been rebuilt`);
    const { guides } = this.caches;
    if (guides.get(name)?.fingerprint !== guide.fingerprint)
      guides.set(name, new GuideReader(guide.fingerprint));
    return guides.get(name)!.at(this.store, guide, this.state.size);
  }

  /** The numbers of the documents that pass a search's filter, in order. */
  matching(filter: Filter): number[] {
    const passes = compileFilter(filter);
    return [...this.catalog]
      .filter((entry) => passes(entry.id, () => this.metadata(entry)))
      .map(({ number }) => number);
  }

  /** The document with this id, or else with this URL. */
  resolve(name: string): CatalogEntry | undefined {
    return this.catalog.byId(name) ?? this.urls().find(name);
  }

  private urls(): UrlMap<CatalogEntry> {
    let urls = this.caches.urls.get(this.catalog);
    if (!urls) {
      urls = new UrlMap();
      for (const entry of this.catalog) urls.add(urlOf(this.metadata(entry)), entry);
      this.caches.urls.set(this.catalog, urls);
    }
    return urls;
  }

  private metadata(entry: CatalogEntry): Metadata {
    return this.caches.metadata.get(entry.number, entry.seals.document, () =>
      readMetadata(this.store, entry),
    );
  }

  private entry(number: number): CatalogEntry {
    const entry = this.catalog.byNumber(number);
    if (!entry) throw new RangeError(`No document has the number ${number}.`);
    return entry;
  }
}

/** Reads the documents of an index, and keeps in memory what the next read can reuse. */
export class Corpus {
  private readonly caches = new Caches();
  private parsed: { json: string; settings: Settings } | undefined;

  constructor(
    readonly store: Store,
    /** They supply the settings that an index of an earlier release lacks. */
    readonly presets: Record<string, Settings> = {},
  ) {}

  read<T>(read: (view: CorpusView) => T | Promise<T>): Promise<T> {
    return this.store.read((view) => read(this.viewOf(view)));
  }

  viewOf(view: View): CorpusView {
    const state = stateOf(view.manifest);
    if (!state) throw noIndex(this.store.folder);
    return new CorpusView(view, state, this.settingsOf(state.setup), this.caches);
  }

  catalogOf(view: View, state: CorpusState): Catalog {
    return this.caches.catalogs.load(view, state);
  }

  settingsOf({ settings: json }: Setup): Settings {
    if (this.parsed?.json !== json) {
      const stored = JSON.parse(json) as Settings;
      const base = Object.hasOwn(this.presets, stored.preset)
        ? this.presets[stored.preset]
        : this.presets.default;
      const settings = {
        ...base,
        ...stored,
        model: { ...base?.model, ...stored.model },
        training: { ...base?.training, ...stored.training },
        search: { ...base?.search, ...stored.search },
      };
      this.parsed = { json, settings };
    }
    return this.parsed.settings;
  }
}
