import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Settings } from '../contracts/settings.js';
import { PdmrError } from '../errors.js';
import { CONFIG, TOKENIZER, WEIGHTS } from '../model/hub/folder.js';
import { decodeSafetensors, encodeSafetensors } from '../model/safetensors.js';
import { EMBEDDINGS, OUTPUT_MATRIX } from '../model/t5/config.js';
import type { FloatTensor } from '../runtime/tensors.js';
import type { TrainingContext } from '../training/course.js';
import { mergedWeights } from '../training/merged-weights.js';
import { outputMatrixOf } from '../training/trainables.js';
import { writeWhole } from './output.js';
import { trieDigest, type Subject } from './subject.js';

export const RECEIPT = 'pdmr-export.json';

/** Ties a model to the identifiers that it was exported with, and tells another trainer the recipe. */
export interface Receipt extends Pick<Settings, 'model' | 'training'> {
  trie: string;
  loss: string;
  /** Another trainer adds its own. */
  steps: number;
}

export function assertPlainT5({ model }: Settings): void {
  if (model.softmax === 'vocabulary' && !model.edgeVectors) return;
  const part = model.edgeVectors ? 'edge vectors' : "a softmax over a trie node's children";
  throw new PdmrError(
    'UNSUPPORTED_MODEL',
    `This model has ${part}, which a plain T5 cannot hold. Use an index with --preset paper.`,
  );
}

/** A checkpoint holds only what is trained, so only then has it room for a whole model. */
export function trainsEveryWeight({ model, training }: Settings): boolean {
  return model.adapterRank === 0 && training.embeddingLearningRate === null;
}

async function trainedWeights(
  { base, backbone }: Subject,
  { store, device }: TrainingContext,
): Promise<Record<string, FloatTensor>> {
  if (!base) return { ...backbone.pretrained };
  const state = decodeSafetensors(await store.files.read(base.files.state));
  const workspace = await device.workspace();
  return mergedWeights(backbone, state, workspace).finally(() => workspace.close());
}

/** Edits the text, since parsing it would turn 1.0 into 1, which `transformers` refuses for a float. */
function withValues(config: string, values: Record<string, number | boolean>): string {
  return Object.entries(values).reduce((text, [key, value]) => {
    const [old, entry] = [new RegExp(`"${key}"\\s*:\\s*\\w+`), `"${key}": ${value}`];
    return old.test(text) ? text.replace(old, entry) : text.replace('{', `{\n  ${entry},`);
  }, config);
}

export async function exportModel(folder: string, subject: Subject, context: TrainingContext): Promise<void> {
  const { backbone, base } = subject;
  const weights = await trainedWeights(subject, context);
  // `generate` takes no default for a token that the config leaves out, and would run past an identifier's end.
  const { startToken, endToken } = backbone.config;
  const changes = { decoder_start_token_id: startToken, eos_token_id: endToken, pad_token_id: startToken };
  if (outputMatrixOf(backbone) === EMBEDDINGS) delete weights[OUTPUT_MATRIX];
  else if (backbone.config.tied) {
    // Training untied it. An untied T5 does not scale its last hidden state, so the matrix takes the factor.
    const { data, shape } = weights[OUTPUT_MATRIX];
    weights[OUTPUT_MATRIX] = { data: data.map((value) => value / Math.sqrt(backbone.config.width)), shape };
    Object.assign(changes, { tie_word_embeddings: false, scale_decoder_outputs: false });
  }
  const { model, training, loss } = context.pipeline.settings;
  const receipt: Receipt = {
    trie: trieDigest(subject),
    steps: base?.plan.step ?? 0,
    loss: loss.name,
    model,
    training,
  };
  await writeWhole(folder, async (partial) => {
    await mkdir(partial);
    await writeFile(
      join(partial, CONFIG),
      withValues(await readFile(backbone.files.config, 'utf8'), changes),
    );
    await copyFile(backbone.files.tokenizer, join(partial, TOKENIZER));
    await writeFile(join(partial, WEIGHTS), encodeSafetensors(weights));
    await writeFile(join(partial, RECEIPT), JSON.stringify(receipt, null, 2));
  });
}
