import type { GuideScores } from '../../../core/contracts/stages.js';
import { inverseFrequency, saturation } from '../../text/bm25.js';
import { FIELDS, HELD_BACK, LABELS, TEXT, TITLE } from './entries.js';
import type { Occurrences } from './occurrences.js';
import type { Collection, Statistics } from './statistics.js';

/** (member, count) pairs for every member of a collection that has one term. Each term overwrites the last. */
let matches = new Uint32Array(0);

function makeRoom(members: number): void {
  if (matches.length < 2 * members) matches = new Uint32Array(2 * members);
}

function addTerm(scores: Float32Array, within: Collection, end: number, weight: number): void {
  const { lengths, meanLength, count } = within;
  const rarity = weight * inverseFrequency(end / 2, count);
  for (let i = 0; i < end; i += 2)
    scores[matches[i]] += rarity * saturation(matches[i + 1], lengths[matches[i]], meanLength);
}

/** One query's BM25 scores of documents and of passages, term by term. */
export class Scores {
  private readonly documents: Float32Array;
  private readonly passages: Float32Array;

  constructor(
    private readonly statistics: Statistics,
    private readonly useHeldBack: boolean,
  ) {
    this.documents = new Float32Array(statistics.documents.lengths.length);
    this.passages = new Float32Array(statistics.passages.count);
  }

  addToDocuments({ documents, starts, values }: Occurrences, weight: number): void {
    const { statistics, useHeldBack } = this;
    makeRoom(documents.length);
    let end = 0;
    for (let at = 0; at < documents.length; at++) {
      const start = starts[at];
      const heldBack = useHeldBack ? values[start + HELD_BACK] : 0;
      const count = values[start + TITLE] + values[start + TEXT] + values[start + LABELS] + heldBack;
      if (count === 0) continue;
      matches[end++] = documents[at];
      matches[end++] = count;
    }
    addTerm(
      this.documents,
      useHeldBack ? statistics.documentsWithHeldBack : statistics.documents,
      end,
      weight,
    );
  }

  /** The title counts as a part of every passage. */
  addToPassages({ documents, starts, values }: Occurrences, weight: number): void {
    const { firstPassage, passages } = this.statistics;
    makeRoom(passages.count);
    let end = 0;
    for (let at = 0; at < documents.length; at++) {
      const inTitle = values[starts[at] + TITLE];
      const before = firstPassage[documents[at]] - 1;
      const slots = firstPassage[documents[at] + 1] - 1 - before;
      const last = starts[at + 1];
      for (
        let slot = 1, i = starts[at] + FIELDS + 2 * inTitle;
        inTitle > 0 ? slot <= slots : i < last;
        slot++
      ) {
        if (inTitle === 0) slot = values[i];
        let count = inTitle;
        for (; i < last && values[i] === slot; i += 2) count++;
        matches[end++] = before + slot;
        matches[end++] = count;
      }
    }
    addTerm(this.passages, passages, end, weight);
  }

  finish(): GuideScores {
    const { documents, passages } = this;
    const { firstPassage } = this.statistics;
    for (let d = 0; d < documents.length; d++) {
      let best = 0;
      for (let p = firstPassage[d]; p < firstPassage[d + 1]; p++) if (passages[p] > best) best = passages[p];
      documents[d] = (documents[d] + best) / 2;
    }
    return { documents, passages: (d) => passages.subarray(firstPassage[d], firstPassage[d + 1]) };
  }
}
