import type { Seal, View } from '../../storage/index.js';
import { CATALOG, CATALOG_BLOCK, type CatalogBlock, type CatalogRow, type CorpusState } from './records.js';
import type { Origin, Stages } from './records.js';

export interface Hashes {
  text: string;
  title: string;
  metadata: string;
}

export interface CatalogEntry extends Origin {
  /** Never reused, and kept through edits and renames. */
  number: number;
  id: string;
  hashes: Hashes;
  passages: number;
  labels: number;
  /** The commit at which its title or text last changed. */
  edited: number;
  /** The commit at which its passages or identifiers last changed. */
  restaged: number;
  /** The commit at which its labels last changed, or 0. */
  labelled: number;
  seals: { document: Seal; text: Seal; passages: Seal; labels: Seal | null };
  stages: Stages;
}

export type Block = readonly (CatalogEntry | undefined)[];

export function decodeBlock(block: number, { stages, rows }: CatalogBlock): Block {
  return rows.map((row, offset) => {
    if (!row) return undefined;
    const [id, [source, file, fileHash], hashes, [passages, labels], [edited, restaged, labelled], seals] =
      row;
    return {
      number: block * CATALOG_BLOCK + offset,
      id,
      source,
      file,
      fileHash,
      hashes: { text: hashes[0], title: hashes[1], metadata: hashes[2] },
      passages,
      labels,
      edited,
      restaged,
      labelled,
      seals: { document: seals[0], text: seals[1], passages: seals[2], labels: seals[3] },
      stages: stages[row[6]],
    };
  });
}

export function encodeBlock(entries: Block): CatalogBlock {
  const stages: Stages[] = [];
  const positions = new Map<string, number>();
  const rows = Array.from(entries, (entry): CatalogRow | null => {
    if (!entry) return null;
    const { hashes, seals } = entry;
    const key = [entry.stages.segmentation, entry.stages.identifier, ...entry.stages.guides].join();
    if (!positions.has(key)) positions.set(key, stages.push(entry.stages) - 1);
    return [
      entry.id,
      [entry.source, entry.file, entry.fileHash],
      [hashes.text, hashes.title, hashes.metadata],
      [entry.passages, entry.labels],
      [entry.edited, entry.restaged, entry.labelled],
      [seals.document, seals.text, seals.passages, seals.labels],
      positions.get(key)!,
    ];
  });
  return { stages, rows };
}

/** Every number that an id has had in any block seen. Commits share it, and each checks it against its own blocks. */
class NumbersById {
  private readonly numbers = new Map<string, number | number[]>();
  private readonly seen = new WeakSet<Block>();

  learn(block: Block): void {
    if (this.seen.has(block)) return;
    this.seen.add(block);
    for (const entry of block) {
      if (!entry) continue;
      const known = this.of(entry.id);
      if (known.includes(entry.number)) continue;
      this.numbers.set(entry.id, known.length === 0 ? entry.number : [...known, entry.number]);
    }
  }

  of(id: string): number[] {
    const known = this.numbers.get(id) ?? [];
    return typeof known === 'number' ? [known] : known;
  }
}

/** The live documents of one commit. It lies in memory, so it stays valid after the read that gave it. */
export class Catalog implements Iterable<CatalogEntry> {
  private hasLearned = false;
  private live: number[] | undefined;

  constructor(
    readonly blocks: readonly Block[] = [],
    /** Every document number is below this. */
    readonly size = 0,
    /** How many documents are live. */
    readonly count = 0,
    private readonly numbers = new NumbersById(),
  ) {}

  /** In order of number. */
  *[Symbol.iterator](): Iterator<CatalogEntry> {
    for (const block of this.blocks) for (const entry of block) if (entry) yield entry;
  }

  /** In order. */
  get liveNumbers(): readonly number[] {
    return (this.live ??= Array.from(this, ({ number }) => number));
  }

  byNumber(number: number): CatalogEntry | undefined {
    return this.blocks[Math.floor(number / CATALOG_BLOCK)]?.[number % CATALOG_BLOCK];
  }

  byId(id: string): CatalogEntry | undefined {
    if (!this.hasLearned) for (const block of this.blocks) this.numbers.learn(block);
    this.hasLearned = true;
    return this.numbers
      .of(id)
      .map((number) => this.byNumber(number))
      .find((entry) => entry?.id === id);
  }
}

/** Reads only the blocks that differ from those of the last catalog, which it gives again if none does. */
export class CatalogCache {
  private readonly numbers = new NumbersById();
  private catalog = new Catalog();
  private seals: (Seal | null)[] = [];

  load(view: View, { catalog: seals, size, counts }: CorpusState): Catalog {
    const isKnown = (seal: Seal | null, block: number): boolean => seal === this.seals[block];
    if (size === this.catalog.size && seals.length === this.seals.length && seals.every(isKnown)) {
      return this.catalog;
    }
    const blocks = seals.map((seal, block) => {
      if (isKnown(seal, block)) return this.catalog.blocks[block];
      return seal === null ? [] : decodeBlock(block, view.require(CATALOG, block, seal));
    });
    this.seals = [...seals];
    return (this.catalog = new Catalog(blocks, size, counts.documents, this.numbers));
  }
}
