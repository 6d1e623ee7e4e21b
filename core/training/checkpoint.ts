import type { FileRef, Manifest } from '../../storage/index.js';
import type { TrieRef } from '../../storage/trie.js';
import type { TrainingStatus } from '../contracts/engine.js';
import type { ModelSettings, Settings, TrainingSettings } from '../contracts/settings.js';
import type { T5Config } from '../model/t5/config.js';

export type RankingWeights = TrainingStatus['weights'];

/** So many steps under one learning-rate schedule. */
export interface Plan {
  /** What the user asked for. Asking for the same again resumes the plan. */
  asked: { seed: number | null; steps: number | null; budgetSeconds: number | null };
  seed: number;
  /** Steps done, and steps in all. */
  step: number;
  steps: number;
  /** Documents changed after this commit are new to the model. */
  since: number;
  /** Examples trained on by earlier plans. */
  examplesBefore: number;
  curve: [step: number, loss: number][];
}

export interface Checkpoint {
  /** Of the settings that it cannot outlive. */
  fingerprint: string;
  /** Of the settings that only change how it is trained. */
  teaching: string;
  backbone: { name: string; revision: string };
  config: T5Config;
  model: ModelSettings;
  training: TrainingSettings;
  /** The corpus commit that its trie was built from. */
  commit: number;
  trie: TrieRef & { edgeIds: number; mostRoutes: number };
  files: { state: FileRef; graphs: FileRef; tokenizer: FileRef; edges?: FileRef; terms?: FileRef };
  plan: Plan;
  examples: number;
  weights: RankingWeights;
  /** The ranking settings that `weights` hold for. */
  weightsFor: string;
  /** The model's own MRR@10 on held-back queries, where there are any. */
  validation: number | null;
}

/** The manifest's `training` slot. All may be one checkpoint. */
export interface TrainingState {
  /** Answers queries. */
  serving: Checkpoint;
  /** Training goes on from it. */
  latest: Checkpoint;
  /** Of the latest plan's epochs, the one that did best on held-back queries. */
  best?: Checkpoint;
}

export function trainingOf(manifest: Manifest): TrainingState | undefined {
  return (manifest.training ?? undefined) as TrainingState | undefined;
}

export function isFinished({ step, steps }: Plan): boolean {
  return step >= steps;
}

export function rankingKey({ guides, search }: Settings): string {
  return JSON.stringify([guides, search.aggregate, search.modelWeight]);
}

/** The checkpoint's weights, unless the ranking's settings have changed since. */
export function currentWeights(
  checkpoint: Checkpoint | undefined,
  settings: Settings,
): RankingWeights | undefined {
  return checkpoint?.weightsFor === rankingKey(settings) ? checkpoint.weights : undefined;
}

/** Whether one can have been trained on from the other. */
export function isSameModel(a: Checkpoint, b: Checkpoint): boolean {
  return a.fingerprint === b.fingerprint && a.backbone.revision === b.backbone.revision;
}

export function checkpointsOf({ serving, latest, best }: TrainingState): Checkpoint[] {
  return best ? [serving, latest, best] : [serving, latest];
}

export function filesOf(state: TrainingState): FileRef[] {
  const all = checkpointsOf(state).flatMap(({ files }) => Object.values(files));
  return [...new Map(all.map((file) => [`${file.name} ${file.checksum}`, file])).values()];
}

/** A model that starts afresh answers only once its plan is finished, if there is an old one to answer meanwhile. */
export function withCheckpoint(
  state: TrainingState | undefined,
  latest: Checkpoint,
  endsEpoch: boolean,
): TrainingState {
  const rival = state?.best?.trie.generation === latest.trie.generation ? state.best : undefined;
  const isBest = endsEpoch && latest.validation !== null && latest.validation >= (rival?.validation ?? 0);
  const best = isBest ? latest : rival;
  const waits = state && !isSameModel(state.serving, latest) && !isFinished(latest.plan);
  return { serving: waits ? state.serving : (best ?? latest), latest, ...(best && { best }) };
}
