import type { Plugin } from '../../core/contracts/plugin.js';
import type {
  GuideDocument,
  GuideEntry,
  GuideIndex,
  GuideQueryOptions,
  GuideScores,
} from '../../core/contracts/stages.js';
import { builtIn } from '../built-in.js';
import { inverseFrequency, saturation } from '../text/bm25.js';
import { headingOf } from '../text/passages.js';
import { countTerms, stemOf } from '../text/terms.js';
import { addTermLists, completionsOf, unfinishedWord } from './completions.js';
import { weightOption } from './options.js';

// A posting holds a term's count in each field, then (passage, count) pairs.
// A row holds the length of each field, then of each passage, as little-endian uint32.
const TITLE = 0;
const TEXT = 1;
const LABELS = 2;
const HELD_BACK = 3;
const FIELDS = 4;

type Rows = ReturnType<GuideIndex['rows']>;

function indexDocument({ title, text, labels, passages }: GuideDocument): GuideEntry {
  const queries = (heldBack: boolean): string =>
    labels.flatMap((label) => (label.heldBack === heldBack ? [label.query] : [])).join('\n');
  const texts = [title, text, queries(false), queries(true)].concat(
    passages.map((passage) => `${headingOf(passage)} ${passage.text}`),
  );
  const row = new DataView(new ArrayBuffer(4 * texts.length));
  const postings = new Map<string, number[]>();
  texts.forEach((content, slot) => {
    const { counts, length } = countTerms(content);
    row.setUint32(4 * slot, length, true);
    for (const [term, count] of counts) {
      let values = postings.get(term);
      if (!values) postings.set(term, (values = [0, 0, 0, 0]));
      if (slot < FIELDS) values[slot] = count;
      else values.push(slot - FIELDS, count);
    }
  });
  addTermLists(postings);
  return { row: new Uint8Array(row.buffer), postings };
}

/** Documents, or passages, as BM25 sees them. */
interface Collection {
  lengths: Uint32Array;
  count: number;
  meanLength: number;
}

interface Statistics {
  documents: Collection;
  documentsWithHeldBack: Collection;
  passages: Collection;
  /** Document `d` owns the passages from `firstPassage[d]` up to `firstPassage[d + 1]`. */
  firstPassage: Uint32Array;
}

function collection(lengths: Uint32Array, count: number): Collection {
  return { lengths, count, meanLength: lengths.reduce((sum, length) => sum + length, 0) / count };
}

function uint32At(row: Uint8Array, slot: number): number {
  const at = 4 * slot;
  return (row[at] | (row[at + 1] << 8) | (row[at + 2] << 16) | (row[at + 3] << 24)) >>> 0;
}

function gatherStatistics(rows: Rows, size: number): Statistics {
  const firstPassage = new Uint32Array(size + 1);
  for (let d = 0; d < size; d++) {
    const row = rows[d];
    firstPassage[d + 1] = firstPassage[d] + (row ? row.length / 4 - FIELDS : 0);
  }
  const lengths = new Uint32Array(size);
  const lengthsWithHeldBack = new Uint32Array(size);
  const passageLengths = new Uint32Array(firstPassage[size]);
  let count = 0;
  for (let d = 0; d < size; d++) {
    const row = rows[d];
    if (!row) continue;
    count++;
    const titleLength = uint32At(row, TITLE);
    lengths[d] = titleLength + uint32At(row, TEXT) + uint32At(row, LABELS);
    lengthsWithHeldBack[d] = lengths[d] + uint32At(row, HELD_BACK);
    for (let p = firstPassage[d], slot = FIELDS; p < firstPassage[d + 1]; p++, slot++) {
      passageLengths[p] = titleLength + uint32At(row, slot);
    }
  }
  return {
    documents: collection(lengths, count),
    documentsWithHeldBack: collection(lengthsWithHeldBack, count),
    passages: collection(passageLengths, passageLengths.length),
    firstPassage,
  };
}

/** `matches` holds (member, count) pairs for every member of the collection that has the term. */
function addTerm(scores: Float32Array, within: Collection, matches: number[], repeats: number): void {
  const weight = repeats * inverseFrequency(matches.length / 2, within.count);
  for (let i = 0; i < matches.length; i += 2) {
    const member = matches[i];
    scores[member] += weight * saturation(matches[i + 1], within.lengths[member], within.meanLength);
  }
}

interface Matches {
  inDocuments: number[];
  inPassages: number[];
}

function findTerm(
  term: string,
  index: GuideIndex,
  { firstPassage }: Statistics,
  useHeldBack: boolean,
): Matches {
  const inDocuments: number[] = [];
  const inPassages: number[] = [];
  index.forEachPosting(term, (document, values) => {
    const inTitle = values[TITLE];
    const count = inTitle + values[TEXT] + values[LABELS] + (useHeldBack ? values[HELD_BACK] : 0);
    if (count > 0) inDocuments.push(document, count);
    const first = firstPassage[document];
    if (inTitle === 0) {
      for (let i = FIELDS; i < values.length; i += 2) inPassages.push(first + values[i], values[i + 1]);
      return;
    }
    // The title counts as a part of every passage.
    for (let p = first, i = FIELDS; p < firstPassage[document + 1]; p++) {
      const isListed = i < values.length && first + values[i] === p;
      inPassages.push(p, inTitle + (isListed ? values[i + 1] : 0));
      if (isListed) i += 2;
    }
  });
  return { inDocuments, inPassages };
}

/** The matches of several terms as those of one, so that a rare completion counts for no more than a common one. */
function pool(all: Matches[]): Matches {
  const merge = (lists: number[][]): number[] => {
    const counts = new Map<number, number>();
    for (const list of lists) {
      for (let i = 0; i < list.length; i += 2) counts.set(list[i], (counts.get(list[i]) ?? 0) + list[i + 1]);
    }
    const pairs: number[] = [];
    counts.forEach((count, member) => pairs.push(member, count));
    return pairs;
  };
  return {
    inDocuments: merge(all.map(({ inDocuments }) => inDocuments)),
    inPassages: merge(all.map(({ inPassages }) => inPassages)),
  };
}

function score(
  query: string,
  index: GuideIndex,
  statistics: Statistics,
  options: GuideQueryOptions,
): GuideScores {
  const { firstPassage, passages } = statistics;
  const documents = options.useHeldBackLabels ? statistics.documentsWithHeldBack : statistics.documents;
  const documentScores = new Float32Array(index.size);
  const passageScores = new Float32Array(passages.count);
  const find = (term: string): Matches => findTerm(term, index, statistics, options.useHeldBackLabels);
  const add = ({ inDocuments, inPassages }: Matches, repeats: number): void => {
    addTerm(documentScores, documents, inDocuments, repeats);
    addTerm(passageScores, passages, inPassages, repeats);
  };

  const { counts } = countTerms(query);
  const unfinished = options.prefix ? unfinishedWord(query) : undefined;
  if (unfinished !== undefined) {
    // A word that is whole as it stands keeps half its weight, so `car` ranks cars above carpets.
    const term = stemOf(unfinished);
    const isWhole = counts.has(term) && find(term).inDocuments.length > 0;
    if (isWhole) counts.set(term, counts.get(term)! - 0.5);
    add(pool([...completionsOf(unfinished, index)].map(find)), isWhole ? 0.5 : 1);
  }
  for (const [term, repeats] of counts) add(find(term), repeats);

  for (let d = 0; d < documentScores.length; d++) {
    let best = 0;
    for (let p = firstPassage[d]; p < firstPassage[d + 1]; p++) best = Math.max(best, passageScores[p]);
    documentScores[d] = (documentScores[d] + best) / 2;
  }
  return {
    documents: documentScores,
    passages: (document) => passageScores.subarray(firstPassage[document], firstPassage[document + 1]),
  };
}

export function bm25(): Plugin<{ weight: number }> {
  return builtIn<{ weight: number }>({
    name: 'bm25',
    kind: 'guide',
    outputVersion: 1,
    description: "The mean of a document's BM25 score, labelled queries included, and its best passage's.",
    options: { weight: weightOption(1) },
    apply(hooks, { weight }) {
      const statisticsByRows = new WeakMap<Rows, Statistics>();
      hooks.guide.tap('bm25', () => ({
        weight,
        // Scores grow with the corpus, so any word in common counts as a match.
        weakBelow: 1e-9,
        usesLabels: true,
        index: async (documents) => documents.map(indexDocument),
        async score(query, index, options) {
          const rows = index.rows();
          const statistics = statisticsByRows.get(rows) ?? gatherStatistics(rows, index.size);
          statisticsByRows.set(rows, statistics);
          return score(query, index, statistics, options);
        },
      }));
    },
  });
}
