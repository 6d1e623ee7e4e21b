import { DamageError, type Store, type View } from '../../storage/index.js';
import { damageIn, verifyStore } from '../../storage/verify.js';
import { quoted } from '../corpus/problems.js';
import type { CatalogEntry } from './catalog.js';
import { isSameContent } from './changes.js';
import { Corpus, type CorpusView } from './corpus.js';
import { hashesOf, readDocument, readLabelRecord } from './documents.js';
import { bucketOf, forEachPosting } from './postings.js';
import * as records from './records.js';
import { GUIDE_BLOCK, GUIDE_PAGE, type GuideRecord } from './records.js';

const MOST_PROBLEMS = 100;

function demand(holds: boolean, problem: () => string): void {
  if (!holds) throw new DamageError(problem());
}

function checkDocument({ store: view, catalog }: CorpusView, entry: CatalogEntry): void {
  const has = (fault: string) => () => `the document ${quoted(entry.id)} has ${fault}`;
  const document = readDocument(view, entry);
  const { passages, claims } = view.require(records.PASSAGES, entry.number, entry.seals.passages);
  demand(catalog.byId(entry.id) === entry, has('a twin'));
  demand(
    document.id === entry.id && isSameContent(hashesOf(document), entry.hashes),
    has('other content than is listed'),
  );
  demand(passages.length === entry.passages && passages.length > 0, has('the wrong number of passages'));
  demand(
    passages.every(({ identifiers }) => identifiers.length > 0),
    has('a passage with no identifier'),
  );
  demand(
    claims.every(([, , name]) => view.require(records.NAMES, name)[0] === entry.number),
    has("another's identifier"),
  );
  demand(readLabelRecord(view, entry).length === entry.labels, has('the wrong number of labels'));
}

function checkGuideBlock(
  { store: view, catalog }: CorpusView,
  { name, fingerprint, blocks, recent }: GuideRecord,
  block: number,
): void {
  const seal = blocks[block] ?? null;
  const { pages = [], buckets = [] } =
    seal === null ? {} : view.require(records.GUIDE_BLOCKS, [fingerprint, block], seal);
  const first = block * GUIDE_BLOCK;
  const holding = new Map<number, Set<number>>();
  buckets.forEach((bucketSeal, bucket) => {
    if (bucketSeal === null) return;
    for (const [term, list] of view.require(
      records.GUIDE_POSTINGS,
      [fingerprint, block, bucket],
      bucketSeal,
    )) {
      demand(bucketOf(term) === bucket, () => `the guide ${quoted(name)} has misplaced a term`);
      forEachPosting(list, (offset) =>
        holding.set(offset, (holding.get(offset) ?? new Set<number>()).add(bucket)),
      );
    }
  });
  for (let start = 0; start < GUIDE_BLOCK; start += GUIDE_PAGE) {
    const pageSeal = pages[start / GUIDE_PAGE] ?? null;
    const slots =
      pageSeal === null
        ? []
        : view.require(records.GUIDE_PAGES, [fingerprint, (first + start) / GUIDE_PAGE], pageSeal);
    for (let offset = start; offset < start + GUIDE_PAGE; offset++) {
      const [slot, entry] = [slots[offset - start], catalog.byNumber(first + offset)];
      const listSeal = slot?.[1] ?? null;
      const listed =
        listSeal === null
          ? []
          : view.require(records.GUIDE_DOCUMENTS, [fingerprint, first + offset], listSeal);
      const held = holding.get(offset) ?? new Set();
      const waiting = recent?.find(([number]) => number === first + offset);
      if (waiting) view.require(records.GUIDE_RECENT, [fingerprint, first + offset], waiting[1]);
      // A document that the run which added this guide was about to remove has no entry.
      const isAwaited = entry !== undefined && !entry.stages.guides.includes(fingerprint);
      demand(
        (Boolean(slot) === Boolean(entry) || isAwaited) &&
          (!waiting || (Boolean(slot) && held.size === 0)) &&
          listed.length === held.size &&
          listed.every((bucket) => held.has(bucket)),
        () => `the guide ${quoted(name)} disagrees with the catalog on document ${first + offset}`,
      );
    }
  }
}

function checkTotals({ store: view, catalog, state, settings }: CorpusView): void {
  const totals = { documents: 0, passages: 0, labels: 0 };
  for (const { number, passages, labels } of catalog) {
    demand(number < state.size, () => `document ${number} lies past the end of the catalog`);
    totals.documents++;
    totals.passages += passages;
    totals.labels += labels;
  }
  for (const key of ['documents', 'passages', 'labels'] as const) {
    demand(
      totals[key] === state.counts[key],
      () => `it counts ${state.counts[key]} ${key} and lists ${totals[key]}`,
    );
  }
  for (const { name } of [records.DOCUMENTS, records.TEXTS, records.PASSAGES]) {
    const count = view.manifest.tables[name]?.count ?? 0;
    demand(
      count === totals.documents,
      () => `the table "${name}" has ${count} records for ${totals.documents} documents`,
    );
  }
  for (const { name } of settings.guides) {
    demand(
      state.guides.some((guide) => guide.active && guide.name === name),
      () => `the guide ${quoted(name)} has not been rebuilt`,
    );
  }
  if (state.fit) view.require(records.FIT, 0, state.fit.seal);
}

/** Follows every pointer of the corpus, with nothing taken from a cache. */
export async function checkCorpus(store: Store, raw: View): Promise<string[]> {
  if (!records.stateOf(raw.manifest)) return [];
  const view = new Corpus(store).viewOf(raw);
  const unlisted = await damageIn(() => view.catalog);
  if (unlisted.length > 0) return unlisted;
  const problems = await damageIn(() => checkTotals(view));
  for (const entry of view.catalog) problems.push(...(await damageIn(() => checkDocument(view, entry))));
  for (const guide of view.state.guides.filter(({ active }) => active)) {
    for (let block = 0; block * GUIDE_BLOCK < view.state.size; block++) {
      problems.push(...(await damageIn(() => checkGuideBlock(view, guide, block))));
    }
  }
  return problems;
}

function abridged(lines: string[]): string[] {
  const more = lines.length - MOST_PROBLEMS;
  return more > 0 ? [...lines.slice(0, MOST_PROBLEMS), `and ${more} more`] : lines;
}

/** Everything that is wrong with the index. Others can use it meanwhile. */
export async function findProblems(store: Store): Promise<string[]> {
  let problems: string[] = [];
  const unopened = await damageIn(() =>
    store.readAtLength(async (view, files) => {
      problems = [...(await verifyStore(view, files)), ...(await checkCorpus(store, view))];
    }),
  );
  return abridged([...new Set([...unopened, ...problems])]);
}
