import type { Loss } from '../contracts/loss.js';
import { PdmrError } from '../errors.js';
import { ADAM, OPTIMIZERS } from '../model/optimizers.js';
import type { StoredTensor } from '../model/safetensors.js';
import { EMBEDDINGS } from '../model/t5/config.js';
import { createRandom } from '../random.js';
import { isOutOfMemory } from '../runtime/out-of-memory.js';
import type { Runnable, Workspace } from '../runtime/program.js';
import {
  addPrefix,
  integers,
  mapValues,
  RESIDENT,
  rowOf,
  scalar,
  underPrefix,
  zeros,
} from '../runtime/tensors.js';
import type { Feeds, FloatTensor, Precision } from '../runtime/tensors.js';
import { EdgeColumns } from '../trie/edge-columns.js';
import type { IdentifierTrie } from '../trie/trie.js';
import { toTree, type Example, type TreeExample } from './example.js';
import { gradientProgram } from './gradient-program.js';
import { microBatches, pack } from './packing.js';
import { SparseRows, type RowParts } from './sparse-rows.js';
import {
  EDGE_VECTORS,
  GRADIENT,
  ROW_GRADIENT,
  WEIGHT,
  type SparseTable,
  type TrainedShapes,
} from './step-names.js';
import { denseTrainables, hasSparseEmbeddings, type Recipe } from './trainables.js';
import { denseUpdateProgram, rowUpdateProgram, slotShapes } from './update-program.js';
import { sampleWideNodes } from './wide-nodes.js';

/** Trained tensors and the optimizer's statistics, as a checkpoint holds them. */
export type LearnerState = Record<string, StoredTensor>;

/** Multiplies learning rates. */
export interface Pace {
  /** Of the vector of the edge that leads to a node. */
  ofEdge(node: number): number;
  /** Of a token's embedding, where embeddings are trained sparsely. */
  ofToken(token: number): number;
  /** Of everything else. */
  shared: number;
}

const FULL_PACE: Pace = { ofEdge: () => 1, ofToken: () => 1, shared: 1 };

export interface LearnerOptions {
  recipe: Recipe;
  trie: IdentifierTrie;
  loss: Loss;
  workspace: Workspace;
  /** Of the frozen weights. */
  precision: Precision;
  seed: number;
  saved?: LearnerState;
  /** By edge id: the vector of an edge that training has yet to touch, if not zeros. */
  edgeStarts?: Map<number, Float32Array>;
  /** By node: added in training to the logit of the edge that leads there. */
  offsets?: Float32Array;
  pace?: Pace;
}

interface GatheredRows {
  table: SparseTable;
  ids: number[];
  parts: RowParts;
  gradient: FloatTensor;
}

export function diverged(what: string): PdmrError {
  const message = `Training stopped because ${what} is not finite; the last good checkpoint is kept. Lower the learning rates, or check the loss plugin.`;
  return new PdmrError('TRAINING_DIVERGED', message);
}

export function sparseTables(
  recipe: Recipe,
  saved: LearnerState,
  edgeStarts?: LearnerOptions['edgeStarts'],
): Record<SparseTable, SparseRows> {
  const table = (name: SparseTable, initial: (id: number) => Float32Array | undefined): SparseRows =>
    new SparseRows(recipe.config.width, underPrefix(`${name}/`, saved), initial);
  const embeddings = recipe.parameters(EMBEDDINGS);
  return {
    [EMBEDDINGS]: table(EMBEDDINGS, (token) => rowOf(embeddings, token)),
    [EDGE_VECTORS]: table(EDGE_VECTORS, (edge) => edgeStarts?.get(edge)),
  };
}

/** Takes optimizer steps on batches of examples. */
export class Learner {
  readonly tables: Record<SparseTable, SparseRows>;
  private updates: number;
  private microBatchTokens: number;

  private constructor(
    private readonly options: Omit<LearnerOptions, 'saved'>,
    saved: LearnerState,
    private readonly trained: TrainedShapes,
    private readonly run: Record<'gradients' | 'updateDense' | SparseTable, Runnable>,
  ) {
    this.tables = sparseTables(options.recipe, saved, options.edgeStarts);
    this.updates = saved.updates?.data[0] ?? 0;
    this.microBatchTokens = options.recipe.training.microBatchTokens;
  }

  static async create({ saved = {}, ...options }: LearnerOptions): Promise<Learner> {
    const { recipe, workspace } = options;
    const initial = denseTrainables(recipe, createRandom(options.seed));
    const trained: TrainedShapes = { dense: mapValues(initial, ({ shape }) => shape), sparse: [] };
    if (hasSparseEmbeddings(recipe)) trained.sparse.push(EMBEDDINGS);
    if (recipe.model.edgeVectors) trained.sparse.push(EDGE_VECTORS);

    const blank = mapValues({ ...addPrefix(GRADIENT, trained.dense), ...slotShapes(recipe, trained) }, zeros);
    for (const [name, fresh] of Object.entries({ ...addPrefix(WEIGHT, initial), ...blank })) {
      await workspace.write({ [name]: (saved[name.slice(RESIDENT.length)] as FloatTensor) ?? fresh });
    }
    return new Learner(options, saved, trained, {
      gradients: await workspace.compile(gradientProgram(recipe, trained, options.loss, options.precision)),
      updateDense: await workspace.compile(denseUpdateProgram(recipe, trained)),
      [EMBEDDINGS]: await workspace.compile(rowUpdateProgram(recipe.config.width, EMBEDDINGS)),
      [EDGE_VECTORS]: await workspace.compile(rowUpdateProgram(recipe.config.width, EDGE_VECTORS)),
    });
  }

  /** `schedule` multiplies every learning rate. Returns the batch's mean loss before the step. */
  async step(batch: Example[], schedule: number): Promise<{ loss: number; gradientNorm: number }> {
    const { recipe, trie, seed } = this.options;
    const { config, model, training } = recipe;
    const columns = new EdgeColumns(
      trie,
      sampleWideNodes(batch, trie, training.sampledChildren, createRandom(seed, 7, this.updates)),
    );
    const examples = batch.map((example) =>
      toTree(example, { trie, model, startToken: config.startToken, columns }),
    );
    const gathered = this.trained.sparse.map((table) => this.gather(table, examples, columns));
    const loss = await this.accumulateWithinMemory(examples, columns, gathered);
    if (!Number.isFinite(loss)) throw diverged('the loss');

    const step = ++this.updates;
    const { shared, ofEdge, ofToken } = this.options.pace ?? FULL_PACE;
    const scalars = {
      ...OPTIMIZERS[training.optimizer].scalars(step),
      rate: training.learningRate * schedule * shared,
    };
    const [gradientNorm] = (await this.run.updateDense(mapValues(scalars, scalar))).gradientNorm.data;
    if (!Number.isFinite(gradientNorm)) throw diverged('a gradient');
    const rateOf = (table: SparseTable, id: number, row: number): number =>
      table === EMBEDDINGS
        ? training.embeddingLearningRate! * ofToken(id)
        : training.edgeLearningRate * ofEdge(columns.children[row]);
    for (const { table, ids, parts, gradient } of gathered) {
      const rate = {
        data: Float32Array.from(ids, (id, row) => rateOf(table, id, row) * schedule),
        shape: [ids.length, 1],
      };
      const updated = await this.run[table]({
        ...parts,
        gradient,
        rate,
        ...mapValues(ADAM.scalars(step), scalar),
      });
      this.tables[table].scatter(ids, updated as RowParts);
      this.options.workspace.discard?.(updated);
    }
    return { loss, gradientNorm };
  }

  async state(): Promise<LearnerState> {
    const { recipe, workspace } = this.options;
    const names = Object.keys({
      ...addPrefix(WEIGHT, this.trained.dense),
      ...slotShapes(recipe, this.trained),
    });
    const state: LearnerState = { updates: integers([this.updates]) };
    for (const name of names) Object.assign(state, underPrefix(RESIDENT, await workspace.read([name])));
    for (const table of this.trained.sparse)
      Object.assign(state, addPrefix(`${table}/`, this.tables[table].save()));
    for (const { data } of Object.values(state)) {
      for (let i = 0; i < data.length; i++) if (!Number.isFinite(data[i])) throw diverged('a weight');
    }
    return state;
  }

  private gather(table: SparseTable, examples: TreeExample[], columns: EdgeColumns): GatheredRows {
    const ids =
      table === EMBEDDINGS
        ? [...new Set(examples.flatMap(({ query, tree }) => [...query, ...tree.tokens]))]
        : columns.children.map((child) => this.options.trie.node(child).edgeId);
    const { gradient, ...parts } = this.tables[table].gather(ids);
    return { table, ids, parts, gradient };
  }

  /** Halves the micro-batch until it fits the device, and keeps that size for later steps. */
  private async accumulateWithinMemory(
    examples: TreeExample[],
    columns: EdgeColumns,
    gathered: GatheredRows[],
  ): Promise<number> {
    for (;;) {
      const parts = microBatches(examples, this.microBatchTokens);
      try {
        return await this.accumulateGradients(parts, columns, gathered);
      } catch (error) {
        if (!isOutOfMemory(error) || parts.length === examples.length) throw error;
        const tokens = examples.reduce((sum, { query, tree }) => sum + query.length + tree.size, 0);
        this.microBatchTokens = Math.ceil(Math.min(this.microBatchTokens, tokens) / 2);
        for (const { gradient } of gathered) gradient.data.fill(0);
      }
    }
  }

  private async accumulateGradients(
    batches: TreeExample[][],
    columns: EdgeColumns,
    gathered: GatheredRows[],
  ): Promise<number> {
    const usedTokens = gathered.find(({ table }) => table === EMBEDDINGS)?.ids;
    const rowOfToken = new Map(usedTokens?.map((token, row) => [token, row]));
    const renumber = usedTokens && ((token: number): number => rowOfToken.get(token) ?? 0);
    const offsets = Float32Array.from(
      columns.children,
      (child, column) => (this.options.offsets?.[child] ?? 0) + columns.logCounts[column],
    );
    const edgeOffsets = { data: offsets, shape: [offsets.length] };
    const shared: Feeds = { ...columns.feeds(), edgeOffsets, share: scalar(1 / batches.flat().length) };
    for (const { table, parts } of gathered) shared[table] = parts.value;

    let loss = 0;
    for (const [index, part] of batches.entries()) {
      const feeds = {
        ...shared,
        ...pack(part, this.options.recipe, columns, renumber),
        carry: scalar(index === 0 ? 0 : 1),
      };
      const outputs = await this.run.gradients(feeds);
      loss += outputs.loss.data[0];
      for (const { table, gradient } of gathered) {
        const { data } = outputs[ROW_GRADIENT + table];
        for (let i = 0; i < data.length; i++) gradient.data[i] += data[i];
      }
      this.options.workspace.discard?.(outputs);
    }
    return loss;
  }
}
