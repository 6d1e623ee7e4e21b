import type { PluginKind } from '../contracts/plugin.js';
import { PdmrError } from '../errors.js';
import type { Pipeline } from '../plugin-host/pipeline.js';
import type { CorpusState, Setup, SourceRecord } from './records.js';
import { counted, listed } from './wording.js';

const STAGES = ['segmentation', 'identifier', 'generator', 'filter'] as const;
/** Their output exists only once training has asked for it. */
const TRAINING_STAGES: readonly PluginKind[] = ['generator', 'filter'];

export function setupOf(pipeline: Pipeline, sources: SourceRecord[]): Setup {
  const stages = STAGES.filter((kind) => !TRAINING_STAGES.includes(kind) || pipeline.isCostly(kind));
  const fingerprints = Object.fromEntries(
    [...stages, 'model' as const].map((kind) => [kind, pipeline.fingerprints[kind]]),
  );
  return { settings: JSON.stringify(pipeline.settings), plugins: pipeline.records, fingerprints, sources };
}

function discarded({ setup, counts, guides }: CorpusState, pipeline: Pipeline, isTrained: boolean): string[] {
  const isStale = (kind: PluginKind, name: string): boolean => {
    if (kind === 'guide') {
      const old = guides.find((guide) => guide.active && guide.name === name);
      return old !== undefined && !pipeline.guides.some(({ fingerprint }) => fingerprint === old.fingerprint);
    }
    const stage = STAGES.find((other) => other === kind);
    if (!stage || (TRAINING_STAGES.includes(stage) && !isTrained)) return false;
    return setup.fingerprints[stage] !== pipeline.fingerprints[stage];
  };
  const losses = setup.plugins
    .filter(({ costly, kind, name }) => costly && counts.documents > 0 && isStale(kind, name))
    .map(({ kind, name }) => `the output of the ${kind} plugin ${JSON.stringify(name)}`);
  if (isTrained && setup.fingerprints.model !== pipeline.fingerprints.model) losses.push('the trained model');
  return losses;
}

/** Says what the pipeline would redo, if anything. Unless `rebuild` is set, it refuses to discard costly work. */
export function reviewSettings(
  state: CorpusState,
  pipeline: Pipeline,
  isTrained: boolean,
  rebuild: boolean,
): string | undefined {
  const losses = discarded(state, pipeline, isTrained);
  if (losses.length > 0 && !rebuild) {
    throw new PdmrError(
      'REBUILD_REQUIRED',
      `These settings or plugin versions would discard ${listed(losses)}. Add --rebuild to go ahead.`,
    );
  }
  const differs = (stage: keyof Pipeline['fingerprints']): boolean =>
    state.setup.fingerprints[stage] !== pipeline.fingerprints[stage];
  const isNew = (fingerprint: string): boolean =>
    !state.guides.some((guide) => guide.active && guide.fingerprint === fingerprint);
  const guides = pipeline.guides.filter(({ fingerprint }) => differs('segmentation') || isNew(fingerprint));
  const stages = [
    ...(differs('segmentation') ? ['segmentation'] : []),
    ...(differs('identifier') ? ['identifiers'] : []),
    ...guides.map(({ name }) => `the guide ${JSON.stringify(name)}`),
  ];
  const { documents } = state.counts;
  const sentences = [
    stages.length > 0 && documents > 0 && `Redoing ${listed(stages)} for ${counted(documents, 'document')}.`,
    isTrained &&
      differs('model') &&
      'The next training starts afresh, and the old model answers until it ends.',
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}
