import type { Transaction } from '../../storage/index.js';
import { getOrAdd } from '../maps.js';
import { type Catalog, type CatalogEntry, encodeBlock } from './catalog.js';
import type { Corpus } from './corpus.js';
import { GuideWriter } from './guide-writer.js';
import { releaseNames } from './names.js';
import { CATALOG, CATALOG_BLOCK, type CorpusState, DOCUMENTS, emptyState, PASSAGES } from './records.js';
import { setItem, type Setup, SETUP, stateOf, TEXTS } from './records.js';

/** One commit's changes to the corpus. It keeps the catalog, the counts and the guides' blocks in step. */
export class CorpusWriter {
  private readonly blocks = new Map<number, (CatalogEntry | undefined)[]>();
  private readonly guides = new Map<string, GuideWriter>();

  constructor(
    readonly tx: Transaction,
    readonly state: CorpusState,
    /** As it was before this commit. */
    readonly catalog: Catalog,
  ) {}

  guide(fingerprint: string): GuideWriter {
    const make = (): GuideWriter =>
      new GuideWriter(
        this.tx,
        this.state.guides.find((guide) => guide.fingerprint === fingerprint)!,
      );
    return getOrAdd(this.guides, fingerprint, make);
  }

  setEntry(number: number, entry: CatalogEntry | undefined): void {
    const block = Math.floor(number / CATALOG_BLOCK);
    const entries = getOrAdd(this.blocks, block, () => [...(this.catalog.blocks[block] ?? [])]);
    this.count(entries[number % CATALOG_BLOCK], -1);
    this.count((entries[number % CATALOG_BLOCK] = entry), 1);
  }

  /** Its labels stay, for the day that its id comes back. */
  remove({ number, seals }: CatalogEntry): void {
    const { tx } = this;
    releaseNames(tx, tx.require(PASSAGES, number, seals.passages).claims);
    tx.delete(DOCUMENTS, number);
    tx.delete(TEXTS, number);
    tx.delete(PASSAGES, number);
    for (const { fingerprint, active } of this.state.guides)
      if (active) this.guide(fingerprint).set(number, null);
    this.setEntry(number, undefined);
  }

  finish(): void {
    const { tx, state } = this;
    for (const guide of this.guides.values()) guide.finish();
    for (const [block, entries] of this.blocks) {
      const isUsed = entries.some(Boolean);
      if (!isUsed) tx.delete(CATALOG, block);
      setItem(state.catalog, block, isUsed ? tx.put(CATALOG, block, encodeBlock(entries)) : null);
    }
    if (JSON.stringify(tx.get(SETUP, 0)) !== JSON.stringify(state.setup)) tx.put(SETUP, 0, state.setup);
    tx.update({ corpus: state });
  }

  private count(entry: CatalogEntry | undefined, sign: number): void {
    if (!entry) return;
    const { counts } = this.state;
    counts.documents += sign;
    counts.passages += sign * entry.passages;
    counts.labels += sign * entry.labels;
  }
}

/** Commits once. The caller holds the ingest lock, and gives `firstSetup` if there may be no corpus yet. */
export function writeCorpus<T>(
  corpus: Corpus,
  write: (writer: CorpusWriter) => T,
  firstSetup?: Setup,
): Promise<T> {
  return corpus.store.write((tx) => {
    const state = stateOf(tx.manifest) ?? emptyState(firstSetup!);
    const writer = new CorpusWriter(tx, state, corpus.catalogOf(tx, state));
    const result = write(writer);
    writer.finish();
    return result;
  });
}
