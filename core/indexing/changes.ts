import type { Spool } from '../../storage/index.js';
import type { Document } from '../contracts/documents.js';
import type { IndexResult } from '../contracts/engine.js';
import { getOrAdd } from '../maps.js';
import type { Catalog, CatalogEntry, Hashes } from './catalog.js';
import { hashesOf, withoutLine } from './documents.js';
import type { Origin, SourceRecord } from './records.js';
import { urlOf } from './urls.js';

/** A document that differs from what the index holds. Its content waits in a spool. */
export interface Incoming extends Origin {
  id: string;
  hashes: Hashes;
  url: string | undefined;
  /** The length of its text. */
  size: number;
  /** What it replaces. After a rename, that has another id. */
  entry: CatalogEntry | undefined;
}

export function isSameContent(a: Hashes, b: Hashes): boolean {
  return a.text === b.text && a.title === b.title && a.metadata === b.metadata;
}

/** What a command would do to the documents, found before anything is written. */
export class Changes {
  readonly incoming = new Map<string, Incoming>();
  readonly removed = new Set<CatalogEntry>();
  readonly skipped: IndexResult['skippedFiles'] = [];
  unchanged = 0;

  constructor(
    readonly catalog: Catalog,
    public sources: SourceRecord[],
    private readonly contents: Spool,
  ) {}

  offer(document: Document, { source, file, fileHash }: Origin): void {
    const { id, text, title, metadata } = document;
    const entry = this.catalog.byId(id);
    const hashes = hashesOf(document);
    const isSameOrigin = entry?.source === source && entry.file === file && entry.fileHash === fileHash;
    if (isSameOrigin && isSameContent(entry.hashes, hashes)) {
      this.unchanged++;
      return;
    }
    this.incoming.set(id, {
      id,
      source,
      file,
      fileHash,
      hashes,
      url: urlOf(metadata),
      size: text.length,
      entry,
    });
    this.contents.set(id, [title, text, JSON.stringify(metadata)]);
  }

  document(id: string): Document {
    const [title, text, metadata] = this.contents.get<string[]>(id);
    return { id, title, text, metadata: JSON.parse(metadata) as Document['metadata'] };
  }

  /** Pairs new documents with removed ones that say the same. A file may take its title from its name. */
  findRenames(): void {
    type Candidate = Pick<Incoming, 'hashes' | 'fileHash'>;
    const likenesses = [
      ({ hashes, fileHash }: Candidate) => fileHash && fileHash + hashes.title,
      ({ hashes }: Candidate) => hashes.text + hashes.title,
      ({ fileHash }: Candidate) => fileHash,
    ];
    for (const keyOf of this.removed.size > 0 ? likenesses : []) {
      const gone = new Map<string | null, CatalogEntry[]>();
      for (const entry of [...this.removed].reverse()) getOrAdd(gone, keyOf(entry), () => []).push(entry);
      gone.delete(null);
      for (const incoming of this.incoming.values()) {
        incoming.entry ??= gone.get(keyOf(incoming))?.pop();
        if (incoming.entry) this.removed.delete(incoming.entry);
      }
    }
  }

  summary(): IndexResult {
    let [added, updated] = [0, 0];
    for (const { id, entry, hashes } of this.incoming.values()) {
      if (!entry) added++;
      else if (entry.id !== id || !isSameContent(withoutLine(entry.hashes), withoutLine(hashes))) updated++;
    }
    const unchanged = this.unchanged + this.incoming.size - added - updated;
    const { removed, skipped } = this;
    return {
      added,
      updated,
      removed: removed.size,
      unchanged,
      skipped: skipped.length,
      skippedFiles: skipped,
    };
  }
}
