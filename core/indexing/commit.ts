import { throwIfAborted } from '../errors.js';
import { batches } from '../batches.js';
import type { CatalogEntry } from './catalog.js';
import type { Corpus } from './corpus.js';
import { readLabelRecord } from './documents.js';
import { deleteGuideRecords } from './guide-writer.js';
import { type Job, jobBatches } from './jobs.js';
import { Namer } from './names.js';
import { type CorpusState, DOCUMENTS, FIT, LABELS, PASSAGES, type Setup, TEXTS } from './records.js';
import type { Ingest, Staging } from './staging.js';
import { type CorpusWriter, writeCorpus } from './writer.js';

const COMMIT_DOCUMENTS = 256;
const COMMIT_CHARACTERS = 500_000;
const COMMIT_PASSAGES = 2_000;
const COMMIT_DELETIONS = 10_000;

type Step = (writer: CorpusWriter) => void;

function removalSteps(entries: Iterable<CatalogEntry>): Step[] {
  const groups = batches(entries, COMMIT_DOCUMENTS, COMMIT_PASSAGES, ({ passages }) => passages);
  return Array.from(groups, (batch) => (writer) => batch.forEach((entry) => writer.remove(entry)));
}

/** Moves staged work into the index. Each document changes in one commit, and every commit leaves a valid index. */
export class Committer {
  /** New guides are built out of sight where there are documents to search meanwhile. */
  private readonly prebuilds: boolean;

  constructor(
    private readonly corpus: Corpus,
    private readonly ingest: Ingest,
    private readonly staging: Staging,
    private readonly setup: Setup,
  ) {
    this.prebuilds = ingest.planner.newGuides.length > 0 && ingest.changes.catalog.count > 0;
  }

  async run(before: CorpusState | undefined): Promise<void> {
    const { changes, labels, planner, report } = this.ingest;
    const { jobs } = this.staging;
    if (before) await this.deleteInactiveGuides(before);
    if (this.prebuilds) await this.prebuildGuides();

    let done = 0;
    // Removals come first, which frees their names.
    const steps: Step[] = removalSteps(changes.removed);
    for (const ids of batches(labels.orphans, COMMIT_DELETIONS)) {
      steps.push(({ tx }) => ids.forEach((id) => tx.delete(LABELS, id)));
    }
    for (const batch of jobBatches(jobs, COMMIT_DOCUMENTS, COMMIT_CHARACTERS)) {
      steps.push((writer) => {
        for (const job of batch) this.write(writer, job);
        done += batch.length;
      });
    }
    if (steps.length === 0) steps.push(() => undefined);
    let state!: CorpusState;
    for (const [i, step] of steps.entries()) {
      const isLast = i === steps.length - 1;
      await this.commit((writer) => {
        state = writer.state;
        if (i === 0) this.adoptSettings(writer);
        step(writer);
        state.restaging = planner.restages && before !== undefined && !isLast;
        // A source that is given up stays listed until its documents have gone.
        const isDropped = ({ key }: { key: string }): boolean =>
          !this.setup.sources.some((kept) => kept.key === key);
        const leaving = isLast ? [] : (before?.setup.sources.filter(isDropped) ?? []);
        state.setup = { ...this.setup, sources: [...this.setup.sources, ...leaving] };
      });
      if (done > 0) report({ type: 'work', task: 'indexing documents', done, total: jobs.length });
    }
    await this.deleteInactiveGuides(state);
  }

  private commit(step: Step): Promise<void> {
    throwIfAborted(this.ingest.signal);
    return writeCorpus(this.corpus, step, this.setup);
  }

  private async deleteInactiveGuides({ guides }: CorpusState): Promise<void> {
    const inactive = guides.filter(({ active }) => !active);
    if (inactive.length === 0) return;
    for (const { fingerprint } of inactive) await deleteGuideRecords(this.corpus.store, fingerprint);
    await writeCorpus(
      this.corpus,
      ({ state }) => (state.guides = state.guides.filter(({ active }) => active)),
    );
  }

  private listNewGuides({ guides }: CorpusState): void {
    for (const { name, fingerprint } of this.ingest.planner.newGuides) {
      const isListed = guides.some((guide) => guide.fingerprint === fingerprint);
      if (!isListed) guides.push({ name, fingerprint, active: false, blocks: [] });
    }
  }

  private async prebuildGuides(): Promise<void> {
    const { planner, labels } = this.ingest;
    const stored = this.staging.jobs.filter(({ entry }) => entry);
    for (const batch of jobBatches(stored, COMMIT_DOCUMENTS, COMMIT_CHARACTERS)) {
      await this.commit((writer) => {
        this.listNewGuides(writer.state);
        for (const job of batch) {
          const own = labels.labelsOf(writer.tx, job.id, job.entry);
          for (const guide of planner.newGuides) {
            writer.guide(guide.fingerprint).set(job.entry!.number, this.staging.guideEntry(job, guide, own));
          }
        }
      });
    }
  }

  private adoptSettings({ state, tx }: CorpusWriter): void {
    const { pipeline, planner } = this.ingest;
    this.listNewGuides(state);
    for (const guide of state.guides) {
      guide.active = pipeline.guides.some(({ fingerprint }) => fingerprint === guide.fingerprint);
    }
    const { newFit } = this.staging;
    const fingerprint = pipeline.fingerprints.identifier;
    if (newFit) {
      state.fit = {
        fingerprint,
        hash: newFit.hash,
        seal: tx.put(FIT, 0, { fingerprint, state: newFit.state }),
      };
    } else if (state.fit && !planner.fit) {
      tx.delete(FIT, 0);
      state.fit = null;
    }
  }

  private write(writer: CorpusWriter, job: Job): void {
    const { tx, state } = writer;
    const { pipeline, planner } = this.ingest;
    const entry = job.entry ? structuredClone(job.entry) : blankEntry(state.size++);
    const labels = this.ingest.labels.labelsOf(tx, job.id, job.entry);

    const old = job.entry && job.entry.id !== job.id ? job.entry.id : undefined;
    const hadLabels = job.entry ? readLabelRecord(tx, job.entry) : [];
    if (JSON.stringify(hadLabels) !== JSON.stringify(labels)) entry.labelled = tx.manifest.commit;
    if (old !== undefined) tx.delete(LABELS, old);
    if (labels.length === 0) tx.delete(LABELS, job.id);
    entry.seals.labels = labels.length > 0 ? tx.put(LABELS, job.id, labels) : null;
    entry.labels = labels.length;

    if (job.incoming) this.writeContent(writer, job, entry);
    if (job.identifies) this.writePassages(writer, job, entry);
    for (const guide of job.guides) {
      if (job.entry && this.prebuilds && planner.newGuides.includes(guide)) continue;
      writer.guide(guide.fingerprint).set(entry.number, this.staging.guideEntry(job, guide, labels));
    }
    entry.stages.guides = pipeline.guides.map(({ fingerprint }) => fingerprint);
    writer.setEntry(entry.number, entry);
  }

  private writeContent({ tx }: CorpusWriter, job: Job, entry: CatalogEntry): void {
    const { id, source, file, fileHash, hashes } = job.incoming!;
    const { title, text, metadata } = this.staging.document(tx, job);
    if (entry.hashes.text !== hashes.text) entry.seals.text = tx.put(TEXTS, entry.number, text);
    if (entry.hashes.text !== hashes.text || entry.hashes.title !== hashes.title)
      entry.edited = tx.manifest.commit;
    const record = {
      id,
      source,
      file,
      fileHash,
      title,
      metadata: JSON.stringify(metadata),
      textHash: hashes.text,
    };
    entry.seals.document = tx.put(DOCUMENTS, entry.number, record);
    Object.assign(entry, { id, source, file, fileHash, hashes });
  }

  private writePassages({ tx }: CorpusWriter, job: Job, entry: CatalogEntry): void {
    const { fingerprints } = this.ingest.pipeline;
    const { number, stages, seals } = entry;
    const earlier = job.entry ? tx.require(PASSAGES, number, seals.passages).claims : [];
    const namer = new Namer(tx, number, fingerprints.identifier, earlier);
    const identifiers = this.staging.identifiers(job);
    const passages = this.staging.passages(tx, job).map((passage, i) => ({
      ...passage,
      identifiers: identifiers[i].map((parts) => ({ parts, name: namer.name(parts) })),
    }));
    if (job.segments) stages.segmentation = fingerprints.segmentation;
    stages.identifier = this.staging.identifierStage;
    const { segmentation, identifier } = stages;
    const record = {
      textHash: entry.hashes.text,
      segmentation,
      identifier,
      passages,
      claims: namer.finish(),
    };
    seals.passages = tx.put(PASSAGES, number, record);
    entry.passages = passages.length;
    entry.restaged = tx.manifest.commit;
  }
}

function blankEntry(number: number): CatalogEntry {
  return {
    number,
    id: '',
    source: null,
    file: '',
    fileHash: null,
    hashes: { text: '', title: '', metadata: '' },
    passages: 0,
    labels: 0,
    edited: 0,
    restaged: 0,
    labelled: 0,
    seals: { document: 0, text: 0, passages: 0, labels: null },
    stages: { segmentation: '', identifier: '', guides: [] },
  };
}
