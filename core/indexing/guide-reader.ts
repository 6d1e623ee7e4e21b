import type { Seal, View } from '../../storage/index.js';
import type { GuideIndex, RowBlock } from '../contracts/stages.js';
import { bucketOf, forEachPosting, storedTerm } from './postings.js';
import {
  GUIDE_BLOCK,
  GUIDE_BLOCKS,
  GUIDE_PAGE,
  GUIDE_PAGES,
  GUIDE_POSTINGS,
  GUIDE_RECENT,
} from './records.js';
import type { GuideBlock, GuideRecord } from './records.js';
import { joinRows } from './row-blocks.js';

type Rows = (Uint8Array | undefined)[];

/** Values by position, each kept until it is asked for under another seal. */
export class SealedCache<V> {
  private readonly items: { seal: Seal; value: V }[] = [];

  get(position: number, seal: Seal, load: () => V): V {
    if (this.items[position]?.seal !== seal) this.items[position] = { seal, value: load() };
    return this.items[position].value;
  }
}

function sealsOf({ blocks }: GuideRecord, size: number): (Seal | null)[] {
  return Array.from({ length: Math.ceil(size / GUIDE_BLOCK) }, (_, block) => blocks[block] ?? null);
}

/** Reads one guide's entries, and keeps its blocks and rows from one commit to the next. */
export class GuideReader {
  private readonly blocks = new SealedCache<GuideBlock>();
  private readonly pages = new SealedCache<Rows>();
  private readonly recent = new SealedCache<Map<string, number[]>>();
  private readonly joined = new SealedCache<RowBlock>();
  private latest: { version: string; rows?: Rows; rowBlocks?: RowBlock[] } | undefined;

  constructor(readonly fingerprint: string) {}

  at(view: View, guide: GuideRecord, size: number): GuideIndex {
    const version = `${size} ${guide.blocks.join()} ${guide.recent?.join()}`;
    if (this.latest?.version !== version) this.latest = { version };
    const { latest } = this;
    return {
      size,
      rows: () => (latest.rows ??= this.rows(view, guide, size)),
      rowBlocks: () => (latest.rowBlocks ??= this.rowBlocks(view, guide, size)),
      forEachPosting: (given, visit) => {
        const term = storedTerm(given);
        const bucket = bucketOf(term);
        for (const [block, { buckets }] of this.blocksOf(view, guide)) {
          const seal = buckets[bucket] ?? null;
          if (seal === null) continue;
          const lists = view.require(GUIDE_POSTINGS, [this.fingerprint, block, bucket], seal);
          const list = lists.find(([other]) => other === term)?.[1];
          if (list) forEachPosting(list, (offset, values) => visit(block * GUIDE_BLOCK + offset, values));
        }
        for (const [number, postings] of this.recentOf(view, guide)) {
          const values = postings.get(term);
          // A copy, since the guide may keep or change it.
          if (values) visit(number, [...values]);
        }
      },
    };
  }

  private *recentOf(view: View, guide: GuideRecord): Generator<[number, Map<string, number[]>]> {
    for (const [position, [number, seal]] of (guide.recent ?? []).entries()) {
      const load = (): Map<string, number[]> =>
        new Map(view.require(GUIDE_RECENT, [this.fingerprint, number], seal));
      yield [number, this.recent.get(position, seal, load)];
    }
  }

  private *blocksOf(view: View, guide: GuideRecord): Generator<[number, GuideBlock]> {
    for (const [block, seal] of guide.blocks.entries())
      if (seal !== null) yield [block, this.block(view, block, seal)];
  }

  private block(view: View, block: number, seal: Seal): GuideBlock {
    return this.blocks.get(block, seal, () => view.require(GUIDE_BLOCKS, [this.fingerprint, block], seal));
  }

  private page(view: View, page: number, seal: Seal): Rows {
    return view.require(GUIDE_PAGES, [this.fingerprint, page], seal).map((slot) => slot?.[0] ?? undefined);
  }

  /** A block's rows, one for each of its numbers, as `read` gives them page by page. */
  private rowsIn(
    view: View,
    block: number,
    seal: Seal | null,
    read: (page: number, seal: Seal) => Rows,
  ): Rows {
    const rows: Rows = new Array<undefined>(GUIDE_BLOCK).fill(undefined);
    for (const [offset, pageSeal] of (seal === null ? [] : this.block(view, block, seal).pages).entries()) {
      if (pageSeal === null) continue;
      read((block * GUIDE_BLOCK) / GUIDE_PAGE + offset, pageSeal).forEach(
        (row, i) => (rows[offset * GUIDE_PAGE + i] = row),
      );
    }
    return rows;
  }

  private rows(view: View, guide: GuideRecord, size: number): Rows {
    // Copies, so that a guide can lay a wider typed array over a row.
    const read = (page: number, seal: Seal): Rows =>
      this.pages.get(page, seal, () => this.page(view, page, seal).map((row) => row && new Uint8Array(row)));
    const blocks = sealsOf(guide, size).map((seal, block) => this.rowsIn(view, block, seal, read));
    return ([] as Rows).concat(...blocks).slice(0, size);
  }

  private rowBlocks(view: View, guide: GuideRecord, size: number): RowBlock[] {
    return sealsOf(guide, size).map((seal, block) => {
      const load = (): RowBlock =>
        joinRows(this.rowsIn(view, block, seal, (page, own) => this.page(view, page, own)));
      const { bytes, ends } = this.joined.get(block, seal ?? -1, load);
      return { bytes, ends: ends.subarray(0, size - block * GUIDE_BLOCK) };
    });
  }
}
