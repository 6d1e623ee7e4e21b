import type { Key, Seal, Store, Table, Transaction } from '../../storage/index.js';
import type { GuideEntry } from '../contracts/stages.js';
import { appendPosting, bucketOf, forEachPosting, storedTerm } from './postings.js';
import {
  GUIDE_BLOCK,
  GUIDE_BLOCKS,
  GUIDE_BUCKETS,
  GUIDE_DOCUMENTS,
  GUIDE_PAGE,
  GUIDE_PAGES,
} from './records.js';
import { GUIDE_POSTINGS, type GuideBlock, type GuideRecord, type GuideSlot, setItem } from './records.js';

/** A `GuideEntry` as plain data. */
export interface PackedEntry {
  row: Uint8Array | null;
  postings: [term: string, values: number[]][];
}

interface BucketChange {
  /** Offsets in the block. */
  removed: Set<number>;
  added: Map<string, number[]>;
}

const PAGES_IN_BLOCK = GUIDE_BLOCK / GUIDE_PAGE;

export function packEntry({ row, postings }: GuideEntry): PackedEntry {
  return {
    row: row ? Buffer.from(row) : null,
    postings: Array.from(postings ?? [], ([term, values]) => [storedTerm(term), values]),
  };
}

export function getOrAdd<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  if (!map.has(key)) map.set(key, make());
  return map.get(key)!;
}

function applyChange(
  lists: [string, Uint8Array][],
  { removed, added }: BucketChange,
): [string, Uint8Array][] {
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

  constructor(
    private readonly tx: Transaction,
    private readonly guide: GuideRecord,
  ) {}

  /** Replaces or removes a document's entry, at most once in a commit. */
  set(number: number, entry: PackedEntry | null): void {
    const { tx } = this;
    const key: [string, number] = [this.guide.fingerprint, number];
    const page = this.page(Math.floor(number / GUIDE_PAGE));
    const offset = number % GUIDE_BLOCK;
    const oldSeal = page[number % GUIDE_PAGE]?.[1] ?? null;
    if (oldSeal !== null) {
      for (const bucket of tx.require(GUIDE_DOCUMENTS, key, oldSeal))
        this.change(number, bucket).removed.add(offset);
      tx.delete(GUIDE_DOCUMENTS, key);
    }
    const buckets = new Set<number>();
    for (const [term, values] of entry?.postings ?? []) {
      const bucket = bucketOf(term);
      buckets.add(bucket);
      appendPosting(
        getOrAdd(this.change(number, bucket).added, term, () => []),
        offset,
        values,
      );
    }
    const seal = buckets.size > 0 ? tx.put(GUIDE_DOCUMENTS, key, [...buckets]) : null;
    setItem(page, number % GUIDE_PAGE, entry && [entry.row, seal]);
  }

  finish(): void {
    const { fingerprint } = this.guide;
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

  private page(page: number): (GuideSlot | null)[] {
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
  for (const table of [GUIDE_BLOCKS, GUIDE_PAGES, GUIDE_DOCUMENTS, GUIDE_POSTINGS]) {
    await store.clear(table as Table<Key, unknown>, [fingerprint]);
  }
}
