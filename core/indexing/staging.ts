import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { Spool, Store, View } from '../../storage/index.js';
import { forEachAtOnce } from '../concurrency.js';
import type { Document, Json } from '../contracts/documents.js';
import type { Report } from '../contracts/events.js';
import type { GuideDocument, Identifier, SegmentedDocument } from '../contracts/stages.js';
import { messageOf, throwIfAborted } from '../errors.js';
import { type ActiveGuide, type Pipeline, skipsDocument } from '../plugin-host/pipeline.js';
import type { Changes } from './changes.js';
import { packPassage, readDocument, unpackPassage } from './documents.js';
import { type PackedEntry, packEntry } from './guide-writer.js';
import { hashOf } from './hash.js';
import { isHeldBack } from './held-back.js';
import { identifierStage, type Job, jobBatches, type Planner } from './jobs.js';
import type { LabelImport } from './label-import.js';
import { FIT, type LabelRecord, PASSAGES, type PassageRecord } from './records.js';

export interface Ingest {
  store: Store;
  pipeline: Pipeline;
  changes: Changes;
  labels: LabelImport;
  planner: Planner;
  report: Report;
  signal: AbortSignal | undefined;
}

type PackedPassages = Omit<PassageRecord, 'identifiers'>[];

const BATCH_DOCUMENTS = 64;
const BATCH_CHARACTERS = 200_000;
const SEGMENTED_AT_ONCE = 8;

/** Runs every plugin on every job, into a spool. The index changes only after all of them have succeeded. */
export class Staging {
  /** The result of `identifierFit` as JSON, where this run made it. */
  newFit: { hash: string; state: string } | undefined;
  identifierStage: string;

  constructor(
    private readonly ingest: Ingest,
    private readonly spool: Spool,
    public jobs: Job[],
  ) {
    this.identifierStage = identifierStage(ingest.pipeline.fingerprints.identifier, ingest.planner.fit);
  }

  async run(): Promise<void> {
    await this.segment();
    await this.identify();
    for (const guide of this.ingest.pipeline.guides) await this.runGuide(guide);
  }

  document(view: View | undefined, { id, incoming, entry }: Job): Document {
    return incoming ? this.ingest.changes.document(id) : readDocument(view!, entry!);
  }

  passages(view: View | undefined, { segments, key, entry }: Job): PackedPassages {
    return segments
      ? this.spool.get(key)
      : view!.require(PASSAGES, entry!.number, entry!.seals.passages).passages;
  }

  identifiers(job: Job): Identifier[][] {
    return JSON.parse(this.spool.get<string>(this.identifiersKey(job))) as Identifier[][];
  }

  guideEntry(job: Job, guide: ActiveGuide, labels: LabelRecord): PackedEntry {
    return this.spool.get(this.guideKey(job, guide, labels));
  }

  private identifiersKey(job: Job): string {
    return hashOf(job.key, this.identifierStage);
  }

  private guideKey(job: Job, { fingerprint, guide }: ActiveGuide, labels: LabelRecord): string {
    return hashOf(job.key, fingerprint, guide.usesLabels ? JSON.stringify(labels) : '');
  }

  private segmented(view: View | undefined, job: Job): SegmentedDocument {
    const document = this.document(view, job);
    return {
      ...document,
      passages: this.passages(view, job).map((packed) => unpackPassage(packed, document.text)),
    };
  }

  /** Loads jobs in bounded batches, and holds the index only while a batch that needs it loads. */
  private async *load<T>(
    task: string,
    jobs: Job[],
    load: (view: View | undefined, job: Job) => T,
    needsIndex = false,
  ): AsyncGenerator<[Job, T][]> {
    const { store, signal, report } = this.ingest;
    let done = 0;
    for (const batch of jobBatches(jobs, BATCH_DOCUMENTS, BATCH_CHARACTERS)) {
      await yieldToEvents();
      throwIfAborted(signal);
      if (task) report({ type: 'work', task, done, total: jobs.length });
      const loadAll = (view?: View): [Job, T][] => batch.map((job) => [job, load(view, job)]);
      const isStored = needsIndex || batch.some(({ incoming, segments }) => !incoming || !segments);
      yield isStored ? await store.read(loadAll) : loadAll();
      done += batch.length;
    }
    if (task && done > 0) report({ type: 'work', task, done, total: jobs.length });
  }

  private async *each<T>(
    task: string,
    jobs: Job[],
    load: (view: View | undefined, job: Job) => T,
  ): AsyncGenerator<[Job, T]> {
    for await (const batch of this.load(task, jobs, load)) {
      for (const item of batch) {
        throwIfAborted(this.ingest.signal);
        yield item;
      }
    }
  }

  private async segment(): Promise<void> {
    const { pipeline, planner, changes, report } = this.ingest;
    const pending = this.jobs.filter(({ segments, key }) => segments && !this.spool.has(key));
    const skipped = new Map<Job, string>();
    let done = 0;
    const documents = this.each('', pending, (view, job) => this.document(view, job));
    await forEachAtOnce(documents, SEGMENTED_AT_ONCE, async ([job, document]) => {
      const { text } = document;
      try {
        this.spool.set(
          job.key,
          (await pipeline.segment(document)).map((passage) => packPassage(passage, text)),
        );
      } catch (error) {
        if (!skipsDocument(error) || !pipeline.isCostly('segmentation')) throw error;
        skipped.set(job, messageOf(error));
        // With nothing else to show, the run has failed.
        if (skipped.size === this.jobs.length && changes.catalog.count === 0) throw error;
      }
      report({ type: 'work', task: 'segmenting documents', done: ++done, total: pending.length });
    });
    this.jobs = this.jobs.flatMap((job) => {
      const reason = skipped.get(job);
      if (reason === undefined) return job;
      changes.skipped.push({ path: job.id, reason });
      report({ type: 'notice', level: 'warning', message: `${reason} Skipped it.` });
      changes.incoming.delete(job.id);
      // What the index holds of it stays, and still follows the other stages.
      return (job.entry && planner.jobFor(job.entry, undefined, true)) ?? [];
    });
  }

  private async identify(): Promise<void> {
    const { pipeline } = this.ingest;
    const jobs = this.jobs.filter(({ identifies }) => identifies);
    if (jobs.length === 0) return;
    const fitted = pipeline.hasIdentifierFit ? await this.fit(jobs) : undefined;
    const [state] = JSON.parse(fitted ?? '[]') as Json[];
    const pending = jobs.filter((job) => !this.spool.has(this.identifiersKey(job)));
    for await (const [job, document] of this.each('making identifiers', pending, (view, job) =>
      this.segmented(view, job),
    )) {
      this.spool.set(this.identifiersKey(job), JSON.stringify(await pipeline.identify(document, state)));
    }
  }

  /** The state as JSON, in a list that is empty if the plugin returned none. With no stored one, `jobs` is the corpus. */
  private async fit(jobs: Job[]): Promise<string> {
    const { pipeline, planner, store } = this.ingest;
    if (planner.fit) return store.read((view) => view.require(FIT, 0, planner.fit!.seal).state);
    const { identifier } = pipeline.fingerprints;
    const key = hashOf(identifier, jobs.map((job) => job.key).join());
    if (!this.spool.has(key)) {
      const loaded = (): AsyncIterable<[Job, SegmentedDocument]> =>
        this.each('fitting identifiers', jobs, (view, job) => this.segmented(view, job));
      const state = await pipeline.fitIdentifiers({
        async *[Symbol.asyncIterator]() {
          for await (const [, document] of loaded()) yield document;
        },
      });
      this.spool.set(key, JSON.stringify(state === undefined ? [] : [state]));
    }
    const state = this.spool.get<string>(key);
    this.newFit = { hash: hashOf(state), state };
    this.identifierStage = identifierStage(identifier, this.newFit);
    return state;
  }

  private async runGuide(active: ActiveGuide): Promise<void> {
    const { guide, name } = active;
    const jobs = this.jobs.filter(({ guides }) => guides.includes(active));
    const load = (view: View | undefined, job: Job): { key: string; document: GuideDocument } | undefined => {
      const labels = guide.usesLabels ? this.ingest.labels.labelsOf(view, job.id, job.entry) : [];
      const key = this.guideKey(job, active, labels);
      if (this.spool.has(key)) return undefined;
      const flagged = labels.map(([query]) => ({ query, heldBack: isHeldBack(query) }));
      return { key, document: { ...this.segmented(view, job), labels: flagged } };
    };
    for await (const batch of this.load(`indexing for ${name}`, jobs, load, guide.usesLabels)) {
      const pending = batch.flatMap(([, input]) => input ?? []);
      const entries = pending.length > 0 ? await guide.index(pending.map(({ document }) => document)) : [];
      entries.forEach((entry, i) => this.spool.set(pending[i].key, packEntry(entry)));
    }
  }
}
