import { readFile } from 'node:fs/promises';
import type { Files } from '../../storage/index.js';
import type { TrieContent } from '../../storage/trie.js';
import { encodeGraphs } from '../model/graph-bundle.js';
import { parametersOf } from '../model/pretrained.js';
import { encodeSafetensors } from '../model/safetensors.js';
import { traceInference } from '../model/t5/inference-graphs.js';
import { Weights } from '../model/weights.js';
import type { Workspace } from '../runtime/program.js';
import { edgeRowBytes, encodeEdgeRow } from '../search/edge-rows.js';
import { writeTermTable } from '../terms/table-file.js';
import type { Backbone } from './backbone.js';
import type { Checkpoint } from './checkpoint.js';
import { sparseTables, type LearnerState } from './learner.js';
import { mergedWeights } from './merged-weights.js';
import { EDGE_VECTORS } from './step-names.js';
import type { Study } from './study.js';

interface Subject {
  backbone: Backbone;
  trie: TrieContent;
  study?: Study;
  workspace: Workspace;
}

function* edgeRows({ backbone, trie, study }: Subject, state: LearnerState): Generator<Uint8Array> {
  const vectors = sparseTables(backbone, state, study?.edgeStarts)[EDGE_VECTORS];
  for (const { edgeId } of trie.nodes) yield encodeEdgeRow(vectors.value(edgeId));
}

/** Writes what training resumes from, and what search runs. No manifest names the files yet. */
export async function writeCheckpointFiles(
  files: Files,
  subject: Subject,
  state: LearnerState,
): Promise<Checkpoint['files']> {
  const { backbone, study, workspace } = subject;
  const { config, model } = backbone;
  const merged = parametersOf(await mergedWeights(backbone, state, workspace), backbone.files.name);
  const graphs = await traceInference(config, new Weights(merged, model.precision), model);
  return {
    state: await files.write('state.safetensors', encodeSafetensors(state)),
    graphs: await files.write('graphs.safetensors', encodeGraphs(graphs)),
    tokenizer: await files.write('tokenizer.json', [await readFile(backbone.files.tokenizer)]),
    ...(study?.terms && { terms: await writeTermTable(files, study.terms) }),
    ...(model.edgeVectors && {
      edges: await files.writeRows('edges.rows', edgeRowBytes(config.width), edgeRows(subject, state)),
    }),
  };
}
