import type { Seal, View } from '../../storage/index.js';
import type { GuideIndex } from '../contracts/stages.js';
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

type Rows = (Uint8Array | undefined)[];

/** Values by position, each kept until it is asked for under another seal. */
export class SealedCache<V> {
  private readonly items: { seal: Seal; value: V }[] = [];

  get(position: number, seal: Seal, load: () => V): V {
    if (this.items[position]?.seal !== seal) this.items[position] = { seal, value: load() };
    return this.items[position].value;
  }
}

/** Reads one guide's entries, and keeps its blocks and rows from one commit to the next. */
export class GuideReader {
  private readonly blocks = new SealedCache<GuideBlock>();
  private readonly pages = new SealedCache<Rows>();
  private readonly recent = new SealedCache<Map<string, number[]>>();
  private latest: { version: string; rows: Rows } | undefined;

  constructor(readonly fingerprint: string) {}

  at(view: View, guide: GuideRecord, size: number): GuideIndex {
    return {
      size,
      rows: () => {
        const version = `${size} ${guide.blocks.join()} ${guide.recent?.join()}`;
        if (this.latest?.version !== version) this.latest = { version, rows: this.rows(view, guide, size) };
        return this.latest.rows;
      },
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
    for (const [block, seal] of guide.blocks.entries()) {
      if (seal === null) continue;
      yield [
        block,
        this.blocks.get(block, seal, () => view.require(GUIDE_BLOCKS, [this.fingerprint, block], seal)),
      ];
    }
  }

  private rows(view: View, guide: GuideRecord, size: number): Rows {
    const rows: Rows = new Array<undefined>(size).fill(undefined);
    for (const [block, { pages }] of this.blocksOf(view, guide)) {
      for (const [offset, seal] of pages.entries()) {
        if (seal === null) continue;
        const page = (block * GUIDE_BLOCK) / GUIDE_PAGE + offset;
        // Copies, so that a guide can lay a wider typed array over a row.
        const load = (): Rows =>
          view
            .require(GUIDE_PAGES, [this.fingerprint, page], seal)
            .map((slot) => (slot?.[0] ? new Uint8Array(slot[0]) : undefined));
        this.pages.get(page, seal, load).forEach((row, i) => (rows[page * GUIDE_PAGE + i] = row));
      }
    }
    return rows;
  }
}
