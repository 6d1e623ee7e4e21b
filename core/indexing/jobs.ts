import type { ActiveGuide, Pipeline } from '../plugin-host/pipeline.js';
import { batches } from '../batches.js';
import type { CatalogEntry } from './catalog.js';
import type { Changes, Incoming } from './changes.js';
import { hashOf } from './hash.js';
import type { LabelImport } from './label-import.js';
import type { CorpusState } from './records.js';

/** What one document needs. It has an entry, incoming content, or both. */
export interface Job {
  id: string;
  entry: CatalogEntry | undefined;
  incoming: Incoming | undefined;
  segments: boolean;
  identifies: boolean;
  guides: ActiveGuide[];
  /** Names its input, so that a later run finds this one's spooled output. */
  key: string;
}

/** A stored document's length is not in the catalog, so it is guessed from its passages. */
const PASSAGE_CHARACTERS = 800;

export function jobBatches(jobs: Iterable<Job>, count: number, characters: number): Generator<Job[]> {
  return batches(
    jobs,
    count,
    characters,
    ({ incoming, entry }) => incoming?.size ?? entry!.passages * PASSAGE_CHARACTERS,
  );
}

/** What documents record of the identifier stage: the plugins, and the state that they were fitted to. */
export function identifierStage(fingerprint: string, fit: { hash: string } | null | undefined): string {
  return fit ? hashOf(fingerprint, fit.hash) : fingerprint;
}

/** Works out the least that brings each document in line with its content, its labels and the pipeline. */
export class Planner {
  /** The stored result of `identifierFit`, if it still holds. */
  readonly fit: CorpusState['fit'];
  /** Guides that the index has no entries for. */
  readonly newGuides: ActiveGuide[];
  /** Whether documents that did not change may need work. */
  readonly restages: boolean;
  private readonly identifier: string;

  constructor(
    private readonly pipeline: Pipeline,
    state: CorpusState | undefined,
    private readonly labels: LabelImport,
  ) {
    const { identifier } = pipeline.fingerprints;
    const active = (state?.guides ?? []).filter((guide) => guide.active).map((guide) => guide.fingerprint);
    this.fit = state?.fit?.fingerprint === identifier ? state.fit : null;
    this.identifier = identifierStage(identifier, this.fit);
    this.newGuides = pipeline.guides.filter(({ fingerprint }) => !active.includes(fingerprint));
    this.restages =
      !state ||
      state.restaging ||
      state.setup.fingerprints.identifier !== identifier ||
      this.newGuides.length > 0;
  }

  /** `checksAll` also finds documents that a plugin skipped in an earlier run. */
  plan({ catalog, incoming, removed }: Changes, checksAll: boolean): Job[] {
    const replaced = new Set(Array.from(incoming.values(), ({ entry }) => entry));
    const others =
      this.restages || checksAll ? catalog : Array.from(this.labels.changed, (id) => catalog.byId(id));
    const jobs: (Job | undefined)[] = [];
    for (const entry of others) {
      if (entry && !replaced.has(entry) && !removed.has(entry)) jobs.push(this.jobFor(entry));
    }
    for (const document of incoming.values()) jobs.push(this.jobFor(document.entry, document));
    return jobs.filter((job) => job !== undefined);
  }

  /** `keepsPassages` is for a document that the segmenter gave up on. */
  jobFor(entry: CatalogEntry | undefined, incoming?: Incoming, keepsPassages = false): Job | undefined {
    const { segmentation } = this.pipeline.fingerprints;
    const { id, hashes } = (incoming ?? entry)!;
    const isRenamed = entry !== undefined && entry.id !== id;
    const isRetitled = entry?.hashes.title !== hashes.title;
    const isEdited = entry?.hashes.text !== hashes.text || (isRetitled && !isRenamed);
    const segments = !keepsPassages && (isEdited || entry.stages.segmentation !== segmentation);
    const identifies = segments || isRetitled || entry?.stages.identifier !== this.identifier;
    // A guide that follows labels is cheap to redo, and its new id may bring a renamed document labels or a title.
    const isRelabelled = isRenamed || this.labels.changed.has(id);
    const guides = this.pipeline.guides.filter(
      (active) =>
        segments ||
        this.newGuides.includes(active) ||
        !entry!.stages.guides.includes(active.fingerprint) ||
        (isRelabelled && active.guide.usesLabels),
    );
    if (!incoming && !identifies && !isRelabelled && guides.length === 0) return undefined;
    const passages = segments ? segmentation : `${entry!.seals.passages}`;
    const key = hashOf(id, hashes.text, hashes.title, hashes.metadata, passages);
    return { id, entry, incoming, segments, identifies, guides, key };
  }
}
