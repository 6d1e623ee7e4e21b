import type { Store } from '../../storage/index.js';
import { readTrie, writeTrie, type TrieContent } from '../../storage/trie.js';
import type { Report } from '../contracts/events.js';
import type { Loss } from '../contracts/loss.js';
import type { PluginContext } from '../contracts/plugin.js';
import type { Corpus } from '../indexing/corpus.js';
import type { ModelFiles } from '../model/hub/index.js';
import { decodeSafetensors } from '../model/safetensors.js';
import type { Pipeline } from '../plugin-host/pipeline.js';
import { pick } from '../random.js';
import type { Device } from '../runtime/device.js';
import { queryTokens } from '../search/query-tokens.js';
import { trieOf } from '../trie/trie.js';
import { loadBackbone, type Backbone } from './backbone.js';
import { isFinished, type Checkpoint, type Plan } from './checkpoint.js';
import type { Example } from './example.js';
import { generatedQueries } from './generated-queries.js';
import type { LearnerState } from './learner.js';
import { nextTrie } from './next-trie.js';
import { alignLabels, exampleRandom, Sampler } from './sampler.js';
import type { TrainingCorpus, TrainingDocument } from './training-corpus.js';

/** What training needs of the engine. */
export interface TrainingContext {
  store: Store;
  corpus: Corpus;
  pipeline: Pipeline;
  device: Device;
  queryCache: PluginContext['cache'];
  resolveModel(name: string, revision?: string): Promise<ModelFiles>;
  /** A backbone folder whose content has changed may then start the model afresh. */
  rebuild?: boolean;
  report: Report;
  signal?: AbortSignal;
}

/** All that a plan's steps are taken from. */
export interface Course {
  backbone: Backbone;
  documents: TrainingDocument[];
  /** The corpus commit that the trie reflects. */
  commit: number;
  trie: TrieContent;
  trieRef: Checkpoint['trie'];
  /** Documents whose paths have changed since the last finished plan. */
  disturbed: Set<number>;
  sampler: Sampler;
  saved?: LearnerState;
  plan: Plan;
}

/** Resumes `plan` on `base`'s own trie if steps of it are done, and otherwise makes and stores the next trie. */
export async function prepareCourse(
  context: TrainingContext,
  { documents, commit }: TrainingCorpus,
  plan: Plan,
  base?: Checkpoint,
): Promise<Course> {
  const { store, pipeline } = context;
  const backbone = await loadBackbone(
    await context.resolveModel(pipeline.settings.backbone, base?.backbone.revision),
    pipeline.settings,
  );
  const generated = pipeline.samplesQueries
    ? undefined
    : await generatedQueries(documents, { ...context, cache: context.queryCache });
  const labels = await alignLabels(documents, pipeline, context.signal);

  const saved = base && decodeSafetensors(await store.files.read(base.files.state));
  const previous = base && {
    ...(await readTrie(store, base.trie)),
    edgeIds: base.trie.edgeIds,
  };
  const next = plan.step === 0 ? await nextTrie(documents, backbone, previous, context.signal) : undefined;
  const disturbed = new Set([
    ...(base && !isFinished(base.plan) ? saved!.disturbed.data : []),
    ...(next?.disturbed ?? []),
  ]);

  const changed = documents.filter((document) => document.changed > plan.since);
  const fresh = new Set(changed.length > 0 ? changed : documents);
  // Each plan draws other examples, even from the same seed.
  const sampler = new Sampler({
    documents,
    fresh,
    disturbed,
    labels,
    generated,
    pipeline,
    seed: plan.seed + plan.examplesBefore,
  });
  const common = { backbone, documents, disturbed, sampler, saved, plan };
  if (!next) return { ...common, commit: base!.commit, trie: previous!, trieRef: base!.trie };
  const trieRef = {
    ...(await writeTrie(store, next)),
    edgeIds: next.edgeIds,
    mostRoutes: trieOf(next).mostRoutes,
  };
  return { ...common, commit, trie: next, trieRef };
}

/** The pairs at `count` positions of a course, each with its tokens and its targets under `loss`. */
export async function examplesAt(
  course: Course,
  loss: Loss,
  first: number,
  count: number,
): Promise<(Example & { text: string; isReplay: boolean; isLabelled?: boolean })[]> {
  const { sampler, plan, trie, backbone } = course;
  const drawn = Array.from({ length: count }, (_, index) => {
    const random = exampleRandom(plan.seed + plan.examplesBefore, first + index);
    const pair = sampler.at(first + index, random);
    const { number, identifiers, ofPassage } = pair.owner;
    const leaves = new Map(trie.leaves[number]!.map((leaf) => [trie.nodes[leaf].name, leaf]));
    const chosen = loss.prepare({
      identifierCount: identifiers.length,
      primary: pick(ofPassage[pair.passage], random),
      random,
    });
    return {
      pair,
      targets: chosen.map(({ identifier, weight }) => ({
        leaf: leaves.get(identifiers[identifier].name)!,
        weight,
      })),
    };
  });
  const tokens = await queryTokens(
    drawn.map(({ pair }) => pair.query),
    backbone,
  );
  return drawn.map(({ pair, targets }, index) => ({
    text: pair.query,
    isReplay: !sampler.isFresh(pair.owner),
    isLabelled: pair.isLabelled,
    query: tokens[index],
    targets,
  }));
}
