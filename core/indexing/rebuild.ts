import type { Key, Store, Table, View } from '../../storage/index.js';
import { damageIn } from '../../storage/verify.js';
import type { Metadata } from '../contracts/documents.js';
import { quoted } from '../corpus/problems.js';
import { batches } from '../batches.js';
import { type Block, type CatalogEntry, decodeBlock } from './catalog.js';
import { Corpus } from './corpus.js';
import { hashesOf } from './documents.js';
import { hashOf } from './hash.js';
import { restoreNames } from './names.js';
import * as records from './records.js';
import {
  CATALOG_BLOCK,
  type CorpusState,
  DOCUMENTS,
  LABELS,
  PASSAGES,
  type PassagesRecord,
  TEXTS,
} from './records.js';
import { type CorpusWriter, writeCorpus } from './writer.js';

export const DERIVED_TABLES: Table<Key, unknown>[] = [
  records.CATALOG,
  records.NAMES,
  ...records.GUIDE_TABLES,
];

/** What is left of the old catalog. A block that could not be read is undefined. */
async function readBlocks(view: View, state: CorpusState | undefined): Promise<(Block | undefined)[]> {
  const blocks: (Block | undefined)[] = [];
  for (const [block, seal] of state?.catalog.entries() ?? []) {
    await damageIn(
      () =>
        (blocks[block] = seal === null ? [] : decodeBlock(block, view.require(records.CATALOG, block, seal))),
    );
  }
  return blocks;
}

/** Stands in until the segmenter has run again. Its blank fingerprints see to that. */
function wholeDocument(title: string, text: string, textHash: string): PassagesRecord {
  const passage = { title, text: null, start: 0, end: text.length, identifiers: [] };
  return { textHash, segmentation: '', identifier: '', passages: [passage], claims: [] };
}

/** Lists a salvaged index's documents afresh, under their old numbers, and leaves the plugins' work to the next ingest. */
export class CatalogRebuild {
  readonly lost: string[] = [];
  private blocks: (Block | undefined)[] = [];
  private readonly numbers = new Set<number>();
  /** Of two with one id, the later one is the live one. */
  private readonly latest = new Map<string, number>();

  constructor(
    private readonly store: Store,
    private readonly old: CorpusState | undefined,
    /** Whether the old catalog is that of the last commit, and so knows what was removed. */
    private readonly isCurrent: boolean,
  ) {}

  async run(setup: records.Setup): Promise<void> {
    const { store, old } = this;
    await store.read((view) => this.survey(view));
    const numbers = [...this.numbers].sort((a, b) => a - b);
    for (const table of DERIVED_TABLES) await store.clear(table);
    await store.write((tx) => {
      const state = { ...records.emptyState(setup), restaging: true };
      state.size = Math.max(old?.size ?? 0, (numbers.at(-1) ?? -1) + 1);
      const fit = tx.get(records.FIT, 0);
      if (fit)
        state.fit = {
          fingerprint: fit.fingerprint,
          hash: hashOf(fit.state),
          seal: tx.put(records.FIT, 0, fit),
        };
      tx.put(records.SETUP, 0, setup);
      tx.update({ corpus: state });
    });
    const corpus = new Corpus(store);
    for (const batch of batches(numbers, CATALOG_BLOCK)) {
      await writeCorpus(corpus, (writer) => batch.forEach((number) => this.restore(writer, number)));
    }
  }

  private async survey(view: View): Promise<void> {
    this.blocks = await readBlocks(view, this.old);
    for (const entry of this.blocks.flat()) if (entry) this.numbers.add(entry.number);
    for await (const [number, { id }] of view.scan(DOCUMENTS)) {
      this.numbers.add(number);
      if (!this.wasRemoved(number)) this.latest.set(id, number);
    }
    for await (const [number] of view.scan(TEXTS)) this.numbers.add(number);
    for await (const [number] of view.scan(PASSAGES)) this.numbers.add(number);
  }

  private listed(number: number): CatalogEntry | undefined {
    return this.blocks[Math.floor(number / CATALOG_BLOCK)]?.[number % CATALOG_BLOCK];
  }

  private wasRemoved(number: number): boolean {
    return (
      this.isCurrent && this.blocks[Math.floor(number / CATALOG_BLOCK)] !== undefined && !this.listed(number)
    );
  }

  private restore(writer: CorpusWriter, number: number): void {
    const { tx } = writer;
    const old = this.listed(number);
    const [document, text] = [tx.get(DOCUMENTS, number), tx.get(TEXTS, number)];
    const isObsolete = this.wasRemoved(number) || (document && this.latest.get(document.id) !== number);
    if (isObsolete || !document || text === undefined || hashOf(text) !== document.textHash) {
      const id = old?.id ?? document?.id;
      if (!isObsolete)
        this.lost.push(id === undefined ? `document number ${number}` : `the document ${quoted(id)}`);
      for (const table of [DOCUMENTS, TEXTS, PASSAGES] as Table<number, unknown>[]) tx.delete(table, number);
      return;
    }
    const { id, source, file, fileHash, title, metadata, textHash } = document;
    const stored = tx.get(PASSAGES, number);
    const isFree = ([, , name]: records.Claim): boolean =>
      (tx.get(records.NAMES, name)?.[0] ?? null) === null;
    const passages =
      stored?.textHash === textHash && stored.claims.every(isFree)
        ? stored
        : wholeDocument(title, text, textHash);
    restoreNames(tx, number, passages.claims);
    const labels = tx.get(LABELS, id);
    const seals = {
      document: tx.put(DOCUMENTS, number, document),
      text: tx.put(TEXTS, number, text),
      passages: tx.put(PASSAGES, number, passages),
      labels: labels ? tx.put(LABELS, id, labels) : null,
    };
    const isSame = (part: keyof typeof seals): boolean => old?.seals[part] === seals[part];
    if (old && this.isCurrent && !isSame('document'))
      this.lost.push(`the latest version of the document ${quoted(old.id)}`);
    if (old && this.isCurrent && !isSame('labels')) this.lost.push(`labels of the document ${quoted(id)}`);
    const { commit } = tx.manifest;
    const isUntouched = isSame('document') && isSame('passages');
    writer.setEntry(number, {
      number,
      id,
      source,
      file,
      fileHash,
      hashes: hashesOf({ id, title, text, metadata: JSON.parse(metadata) as Metadata }),
      passages: passages.passages.length,
      labels: labels?.length ?? 0,
      edited: isUntouched ? old!.edited : commit,
      restaged: isUntouched ? old!.restaged : commit,
      labelled: isSame('labels') ? old!.labelled : commit,
      seals,
      stages: { segmentation: passages.segmentation, identifier: passages.identifier, guides: [] },
    });
  }
}
