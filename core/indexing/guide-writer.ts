import type { Key, Seal, Store, Table, Transaction } from '../../storage/index.js';
import type { GuideEntry } from '../contracts/stages.js';
import { getOrAdd } from '../maps.js';
import { appendPosting, bucketOf, forEachPosting, storedTerm } from './postings.js';
import {
  GUIDE_BLOCK,
  GUIDE_BLOCKS,
  GUIDE_BUCKETS,
  GUIDE_DOCUMENTS,
  GUIDE_PAGE,
  GUIDE_PAGES,
  GUIDE_RECENT,
  GUIDE_TABLES,
  type Postings,
  type PostingLists,
} from './records.js';
import { GUIDE_POSTINGS, type GuideBlock, type GuideRecord, type GuideSlot, setItem } from './records.js';

/** A `GuideEntry` as plain data. */
export interface PackedEntry {
  row: Uint8Array | null;
  postings: Postings;
}

interface BucketChange {
  /** Offsets in the block. */
  removed: Set<number>;
  added: Map<string, number[]>;
}

const PAGES_IN_BLOCK = GUIDE_BLOCK / GUIDE_PAGE;
/**
 * One page of text touches a third of a block's buckets. So a few documents' postings wait in records of their own,
 * all of which a query reads, and then go into the buckets together.
 */
const RECENT = { documents: 32, termsEach: 2_000 };

export function packEntry({ row, postings }: GuideEntry): PackedEntry {
  return {
    row: row ? Buffer.from(row) : null,
    postings: Array.from(postings ?? [], ([term, values]) => [storedTerm(term), values]),
  };
}

function applyChange(lists: PostingLists, { removed, added }: BucketChange): PostingLists {
  const result = new Map(lists);
  for (const [term, list] of removed.size > 0 ? lists : []) {
    const kept: number[] = [];
    forEachPosting(list, (offset, values) => removed.has(offset) || appendPosting(kept, offset, values));
    if (kept.length === 0) result.delete(term);
    else if (kept.length < list.length) result.set(term, Buffer.from(kept));
  }
  for (const [term, bytes] of added) {
    const list = result.get(term);
    result.set(term, list ? Buffer.concat([list, Buffer.from(bytes)]) : Buffer.from(bytes));
  }
  return [...result];
}

/** Gathers one commit's changes to a guide, so that each page and bucket is rewritten once. */
export class GuideWriter {
  private readonly blocks = new Map<number, GuideBlock>();
  private readonly pages = new Map<number, (GuideSlot | null)[]>();
  /** By block * GUIDE_BUCKETS + bucket. */
  private readonly buckets = new Map<number, BucketChange>();
  private readonly added = new Map<number, Postings>();

  constructor(
    private readonly tx: Transaction,
    private readonly guide: GuideRecord,
  ) {}

  /** Replaces or removes a document's entry, at most once in a commit. */
  set(number: number, entry: PackedEntry | null): void {
    const { tx } = this;
    const key: [string, number] = [this.guide.fingerprint, number];
    const page = this.pageOf(number);
    const offset = number % GUIDE_BLOCK;
    const oldSeal = page[number % GUIDE_PAGE]?.[1] ?? null;
    if (oldSeal !== null) {
      for (const bucket of tx.require(GUIDE_DOCUMENTS, key, oldSeal))
        this.change(number, bucket).removed.add(offset);
      tx.delete(GUIDE_DOCUMENTS, key);
    }
    if (this.guide.recent?.some(([other]) => other === number)) {
      this.guide.recent = this.guide.recent.filter(([other]) => other !== number);
      tx.delete(GUIDE_RECENT, key);
    }
    if (entry && entry.postings.length > 0) this.added.set(number, entry.postings);
    setItem(page, number % GUIDE_PAGE, entry && [entry.row, null]);
  }

  finish(): void {
    const { fingerprint } = this.guide;
    this.placeAdded();
    for (const [position, change] of this.buckets) {
      const [block, bucket] = [Math.floor(position / GUIDE_BUCKETS), position % GUIDE_BUCKETS];
      const { buckets } = this.block(block);
      const key: [string, number, number] = [fingerprint, block, bucket];
      const lists = applyChange(this.load(GUIDE_POSTINGS, key, buckets[bucket]) ?? [], change);
      setItem(buckets, bucket, this.save(GUIDE_POSTINGS, key, lists, lists.length > 0));
    }
    for (const [page, slots] of this.pages) {
      const seal = this.save(GUIDE_PAGES, [fingerprint, page], slots, slots.some(Boolean));
      setItem(this.block(Math.floor(page / PAGES_IN_BLOCK)).pages, page % PAGES_IN_BLOCK, seal);
    }
    for (const [block, content] of this.blocks) {
      const isUsed = content.pages.some((seal) => seal !== null);
      setItem(this.guide.blocks, block, this.save(GUIDE_BLOCKS, [fingerprint, block], content, isUsed));
    }
  }

  private placeAdded(): void {
    const { tx, guide, added } = this;
    const recent = (guide.recent ??= []);
    const areFew =
      recent.length + added.size <= RECENT.documents &&
      [...added.values()].every(({ length }) => length <= RECENT.termsEach);
    if (areFew) {
      for (const [number, postings] of added)
        recent.push([number, tx.put(GUIDE_RECENT, [guide.fingerprint, number], postings)]);
      return;
    }
    for (const [number, seal] of recent.splice(0)) {
      this.addToBuckets(number, tx.require(GUIDE_RECENT, [guide.fingerprint, number], seal));
      tx.delete(GUIDE_RECENT, [guide.fingerprint, number]);
    }
    for (const [number, postings] of added) this.addToBuckets(number, postings);
  }

  private addToBuckets(number: number, postings: Postings): void {
    const buckets = new Set<number>();
    for (const [term, values] of postings) {
      const bucket = bucketOf(term);
      buckets.add(bucket);
      appendPosting(
        getOrAdd(this.change(number, bucket).added, term, () => []),
        number % GUIDE_BLOCK,
        values,
      );
    }
    const seal = this.tx.put(GUIDE_DOCUMENTS, [this.guide.fingerprint, number], [...buckets]);
    this.pageOf(number)[number % GUIDE_PAGE]![1] = seal;
  }

  private load<K extends Key, V>(table: Table<K, V>, key: K, seal: Seal | null | undefined): V | undefined {
    return typeof seal === 'number' ? this.tx.require(table, key, seal) : undefined;
  }

  private save<K extends Key, V>(table: Table<K, V>, key: K, value: V, isUsed: boolean): Seal | null {
    if (isUsed) return this.tx.put(table, key, value);
    this.tx.delete(table, key);
    return null;
  }

  private block(block: number): GuideBlock {
    const { fingerprint, blocks } = this.guide;
    const load = (): GuideBlock =>
      this.load(GUIDE_BLOCKS, [fingerprint, block], blocks[block]) ?? { pages: [], buckets: [] };
    return getOrAdd(this.blocks, block, load);
  }

  private pageOf(number: number): (GuideSlot | null)[] {
    const page = Math.floor(number / GUIDE_PAGE);
    const seal = this.block(Math.floor(page / PAGES_IN_BLOCK)).pages[page % PAGES_IN_BLOCK];
    return getOrAdd(
      this.pages,
      page,
      () => this.load(GUIDE_PAGES, [this.guide.fingerprint, page], seal) ?? [],
    );
  }

  private change(number: number, bucket: number): BucketChange {
    const position = Math.floor(number / GUIDE_BLOCK) * GUIDE_BUCKETS + bucket;
    return getOrAdd(this.buckets, position, () => ({ removed: new Set(), added: new Map() }));
  }
}

export async function deleteGuideRecords(store: Store, fingerprint: string): Promise<void> {
  for (const table of GUIDE_TABLES) {
    await store.clear(table as Table<Key, unknown>, [fingerprint]);
  }
}
