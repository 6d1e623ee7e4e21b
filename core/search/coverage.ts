import type { CorpusView } from '../indexing/corpus.js';
import { nameHash, type IdentifierTrie } from '../trie/trie.js';
import type { TrainedModel } from './trained-model.js';

/** Which documents of one commit a model can rank. */
export interface Coverage {
  known: number[];
  /** Added since training, or edited until none of their identifiers is left. */
  unknown: Set<number>;
  /** For documents edited since training, the leaves of the identifiers that they still have. */
  surviving: Map<number, number[]>;
}

const latest = new WeakMap<TrainedModel, { stamp: string; coverage: Coverage }>();

function measure(view: CorpusView, model: TrainedModel): Coverage {
  const trie = model.trie(view.store);
  const coverage: Coverage = { known: [], unknown: new Set(), surviving: new Map() };
  for (const { number, edited } of view.catalog) {
    if (edited > model.checkpoint.commit) {
      const passages = trie.leavesOf(number).length > 0 ? view.document(number).passages : [];
      const names = new Set(
        passages.flatMap(({ identifiers }) => identifiers.map(({ name }) => nameHash(name))),
      );
      coverage.surviving.set(
        number,
        trie.leavesOf(number).filter((leaf) => names.has(trie.node(leaf).name!)),
      );
    }
    if (coverage.surviving.get(number)?.length === 0) coverage.unknown.add(number);
    else coverage.known.push(number);
  }
  return coverage;
}

export function coverageOf(view: CorpusView, model: TrainedModel): Coverage {
  const { stamp } = view.store.manifest;
  if (latest.get(model)?.stamp !== stamp) latest.set(model, { stamp, coverage: measure(view, model) });
  return latest.get(model)!.coverage;
}

/** The model's trie without the identifiers that edits have taken away. */
export function currentTrie(view: CorpusView, model: TrainedModel): IdentifierTrie {
  const trie = model.trie(view.store);
  const { surviving } = coverageOf(view, model);
  return { ...trie, leavesOf: (document) => surviving.get(document) ?? trie.leavesOf(document) };
}
