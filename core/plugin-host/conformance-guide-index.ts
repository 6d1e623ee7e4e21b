import type { GuideEntry, GuideIndex } from '../contracts/stages.js';
import { joinRows } from '../indexing/row-blocks.js';

/** A guide's entries by document number, held in memory. A gap stands for a removed document. */
export function memoryGuideIndex(entries: readonly (GuideEntry | undefined)[]): GuideIndex {
  const rows = entries.map((entry) => entry?.row);
  const blocks = [joinRows(rows)];
  return {
    size: entries.length,
    rows: () => rows,
    rowBlocks: () => blocks,
    forEachPosting(term, visit) {
      entries.forEach((entry, document) => {
        const values = entry?.postings?.get(term);
        if (values) visit(document, values);
      });
    },
  };
}
