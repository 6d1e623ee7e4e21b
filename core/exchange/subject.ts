import { createHash } from 'node:crypto';
import { readTrie } from '../../storage/trie.js';
import { loadBackbone, type Backbone } from '../training/backbone.js';
import { trainingOf, type Checkpoint } from '../training/checkpoint.js';
import type { TrainingContext } from '../training/course.js';
import { nextTrie } from '../training/next-trie.js';
import { emptyIndex } from '../training/train.js';
import { readTrainingCorpus, type TrainingCorpus } from '../training/training-corpus.js';
import type { EditedTrie } from '../trie/trie-editor.js';
import { tokensTo, trieOf } from '../trie/trie.js';

/** What an export is made of, and what an import must fit. */
export interface Subject extends TrainingCorpus {
  /** The checkpoint that answers queries, if it was made under the present settings. */
  base?: Checkpoint;
  backbone: Backbone;
  /** The base's trie brought up to date. It is the same for as long as the identifiers are. */
  trie: EditedTrie;
}

export interface IdentifierRecord {
  document: string;
  /** The positions in the document of the passages that have it. */
  passages: number[];
  text: string;
  tokens: number[];
}

export async function readSubject({
  store,
  corpus,
  pipeline,
  resolveModel,
  signal,
}: TrainingContext): Promise<Subject> {
  const state = await store.read((view) => trainingOf(view.manifest));
  const base = [state?.serving, state?.latest].find(
    (checkpoint) => checkpoint?.fingerprint === pipeline.fingerprints.model,
  );
  const content = await readTrainingCorpus(corpus, signal);
  if (content.documents.length === 0) throw emptyIndex();
  const backbone = await loadBackbone(
    await resolveModel(pipeline.settings.backbone, base?.backbone.revision),
    pipeline.settings,
  );
  const previous = base && {
    ...(await readTrie(store, base.trie)),
    edgeIds: base.trie.edgeIds,
  };
  return { ...content, base, backbone, trie: await nextTrie(content.documents, backbone, previous) };
}

/** Every identifier with its leaf, in the order of the documents' ids. */
export function* identifiersOf({
  documents,
  backbone,
  trie: content,
}: Subject): Generator<[leaf: number, record: IdentifierRecord]> {
  const trie = trieOf(content);
  for (const { number, document, identifiers, ofPassage } of documents) {
    const leaves = new Map(trie.leavesOf(number).map((leaf) => [trie.node(leaf).name, leaf]));
    const passages = identifiers.map((): number[] => []);
    ofPassage.forEach((own, passage) => own.forEach((identifier) => passages[identifier].push(passage)));
    for (const [index, { name }] of identifiers.entries()) {
      const leaf = leaves.get(name)!;
      const tokens = tokensTo(trie, leaf);
      const text = tokens.map((token) => backbone.tokenizer.spell(token)).join('');
      yield [leaf, { document: document.id, passages: passages[index], text: text.trim(), tokens }];
    }
  }
}

/** Equal where the same token paths lead to the same documents. */
export function trieDigest(subject: Subject): string {
  const hash = createHash('sha256');
  for (const [, { document, tokens }] of identifiersOf(subject))
    hash.update(JSON.stringify([document, tokens]));
  return hash.digest('hex');
}
