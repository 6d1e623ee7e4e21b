import type { GuideScores } from '../../../core/contracts/stages.js';
import { inverseFrequency, saturation } from '../../text/bm25.js';
import { FIELDS, HELD_BACK, LABELS, TEXT, TITLE } from './entries.js';
import type { Occurrences } from './occurrences.js';
import type { Collection, Statistics } from './statistics.js';

/** `matches` holds (member, count) pairs for every member of the collection that has the term. */
function addTerm(scores: Float32Array, within: Collection, matches: number[], weight: number): void {
  const rarity = weight * inverseFrequency(matches.length / 2, within.count);
  for (let i = 0; i < matches.length; i += 2) {
    const member = matches[i];
    scores[member] += rarity * saturation(matches[i + 1], within.lengths[member], within.meanLength);
  }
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

  addToDocuments({ documents, postings }: Occurrences, weight: number): void {
    const { statistics, useHeldBack } = this;
    const matches: number[] = [];
    postings.forEach((values, at) => {
      const document = documents[at];
      const count = values[TITLE] + values[TEXT] + values[LABELS] + (useHeldBack ? values[HELD_BACK] : 0);
      if (count > 0) matches.push(document, count);
    });
    addTerm(
      this.documents,
      useHeldBack ? statistics.documentsWithHeldBack : statistics.documents,
      matches,
      weight,
    );
  }

  /** The title counts as a part of every passage. */
  addToPassages({ documents, postings }: Occurrences, weight: number): void {
    const { firstPassage, passages } = this.statistics;
    const matches: number[] = [];
    postings.forEach((values, at) => {
      const document = documents[at];
      const [inTitle, before] = [values[TITLE], firstPassage[document] - 1];
      const slots = firstPassage[document + 1] - firstPassage[document];
      for (let slot = 1, i = FIELDS + 2 * inTitle; inTitle > 0 ? slot <= slots : i < values.length; slot++) {
        if (inTitle === 0) slot = values[i];
        let count = inTitle;
        for (; i < values.length && values[i] === slot; i += 2) count++;
        matches.push(before + slot, count);
      }
    });
    addTerm(this.passages, passages, matches, weight);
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
