import { DamageError } from '../../storage/index.js';
import type { Identifier, SegmentedDocument } from '../contracts/stages.js';
import { throwIfAborted } from '../errors.js';
import type { Corpus, CorpusView } from '../indexing/corpus.js';
import { nameHash } from '../trie/trie.js';

export interface TrainingDocument {
  number: number;
  document: SegmentedDocument;
  /** Each once, though passages may share one. */
  identifiers: { name: number; parts: Identifier }[];
  /** For each passage, indices into `identifiers`. */
  ofPassage: number[][];
  labels: { query: string; count: number; heldBack: boolean }[];
  /** The commit at which anything that training reads of it last changed. */
  changed: number;
}

export interface TrainingCorpus {
  /** Anything that changed after this commit is left for the next training. */
  commit: number;
  /** In the order of their ids, so that a run does not depend on the order of ingest. */
  documents: TrainingDocument[];
}

const DOCUMENTS_PER_READ = 500;

export function changedAt({
  edited,
  restaged,
  labelled,
}: {
  edited: number;
  restaged: number;
  labelled: number;
}): number {
  return Math.max(edited, restaged, labelled);
}

function trainingDocument(view: CorpusView, number: number, changed: number): TrainingDocument {
  const { passages, ...document } = view.document(number);
  const indexOf = new Map<string, number>();
  const identifiers: TrainingDocument['identifiers'] = [];
  const ofPassage = passages.map((passage) =>
    passage.identifiers.map(({ name, parts }) => {
      if (!indexOf.has(name)) indexOf.set(name, identifiers.push({ name: nameHash(name), parts }) - 1);
      return indexOf.get(name)!;
    }),
  );
  const { id, title, text, metadata } = document;
  const plain = passages.map(({ title, text, start, end }) => ({ title, text, start, end }));
  return {
    number,
    document: { id, title, text, metadata, passages: plain },
    identifiers,
    ofPassage,
    labels: view.labels(number),
    changed,
  };
}

/** Reads in short turns, so that queries and ingest go on meanwhile. */
export async function readTrainingCorpus(
  corpus: Corpus,
  signal?: AbortSignal,
  { skipsDamaged = false } = {},
): Promise<TrainingCorpus> {
  const { commit, numbers } = await corpus.read((view) => ({
    commit: view.commit,
    numbers: [...view.catalog].sort((a, b) => (a.id < b.id ? -1 : 1)).map(({ number }) => number),
  }));
  const documents: TrainingDocument[] = [];
  for (let first = 0; first < numbers.length; first += DOCUMENTS_PER_READ) {
    throwIfAborted(signal);
    await corpus.read((view) => {
      for (const number of numbers.slice(first, first + DOCUMENTS_PER_READ)) {
        const entry = view.catalog.byNumber(number);
        try {
          if (entry) documents.push(trainingDocument(view, number, changedAt(entry)));
        } catch (error) {
          if (!skipsDamaged || !(error instanceof DamageError)) throw error;
        }
      }
    });
  }
  return { commit, documents };
}
