import { existsSync } from 'node:fs';
import { cp, rename } from 'node:fs/promises';
import type { Engine, EngineOptions, Ranking, RankingReport } from '../../contracts/engine.js';
import type { Settings } from '../../contracts/settings.js';
import { PdmrError } from '../../errors.js';
import type { OutputFolder } from './folder.js';
import { cellPath, type Cell } from './grid.js';
import type { Inputs } from './inputs.js';

/** One cell under one seed. */
export interface Run {
  id: string;
  cell: Cell;
  seed: number;
}

export interface Effort {
  steps: number;
  examples: number;
  /** Spent on steps. A resumed run counts all of them at the pace of its last stretch. */
  seconds: number | null;
}

export interface RunRecord extends Effort {
  seed: number;
  settings: Settings;
  labels: boolean;
  /** The ids of the queries, in the order of the scores. */
  queries: string[];
  scores: Partial<Record<Ranking, NonNullable<RankingReport['scores']>>>;
}

/** What all runs of a grid have in common. */
export interface Bench {
  folder: OutputFolder;
  data: string;
  inputs: Inputs;
  plan: { steps?: number; budgetSeconds?: number };
  measure: { rankings: Ranking[]; depth: 10 | 100 };
  open(options: Pick<EngineOptions, 'index' | 'settings' | 'rebuild'>): Promise<Engine>;
  signal?: AbortSignal;
}

export const recordFile = ({ id }: Run): string => `runs/${id}.json`;

async function withEngine<Result>(
  bench: Bench,
  options: Parameters<Bench['open']>[0],
  use: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  const engine = await bench.open(options);
  return use(engine).finally(() => engine.close());
}

/** Runs the stages before training in an index that is shared and never trained, and copies it to `index`. */
async function copyStages({ segmentation, settings }: Cell, index: string, bench: Bench): Promise<void> {
  const { folder, signal } = bench;
  const shared = folder.path(`stages/${segmentation}`);
  const stage = async (engine: Engine): Promise<void> => {
    await engine.index([`data=${bench.data}`], { signal });
    await engine.generateQueries({ signal });
  };
  const copy = async (): Promise<void> => {
    await withEngine(bench, { index: shared, settings, rebuild: true }, stage);
    await folder.remove(`${index}.part`);
    await cp(shared, folder.path(`${index}.part`), { recursive: true });
    await rename(folder.path(`${index}.part`), folder.path(index));
  };
  await folder.inTurn(segmentation, copy, signal);
}

async function train(engine: Engine, { cell, seed }: Run, { inputs, plan, signal }: Bench): Promise<Effort> {
  if (
    cell.labels &&
    (await engine.status()).labels === 0 &&
    (await engine.addLabels(inputs.labels)).added === 0
  ) {
    throw new PdmrError(
      'BAD_INPUT',
      'No label names a document of the data set. Give the labels that belong to it.',
    );
  }
  const taken = await engine.train({ ...plan, seed, signal, onlyIfNeeded: true });
  if (!taken.finished) {
    throw new PdmrError(
      'ABORTED',
      `Stopped in the cell ${cellPath(cell)}. Run the same command to go on from its checkpoint.`,
    );
  }
  const { steps, examples } = (await engine.status()).training!;
  return { steps, examples, seconds: taken.steps > 0 ? (taken.seconds * steps) / taken.steps : null };
}

/** Trains from the backbone, or on from this run's own checkpoint, and keeps only the scores. */
export async function carryOut(run: Run, bench: Bench): Promise<void> {
  const { folder, inputs, signal } = bench;
  const { cell, seed } = run;
  const work = `work/${run.id}`;
  if (!existsSync(folder.path(`${work}/index`))) await copyStages(cell, `${work}/index`, bench);

  const record = await withEngine(
    bench,
    { index: folder.path(`${work}/index`) },
    async (engine): Promise<RunRecord> => {
      const effort =
        (await folder.readJson<Effort>(`${work}/effort.json`)) ?? (await train(engine, run, bench));
      await folder.write(`${work}/effort.json`, JSON.stringify(effort));
      const rankings = bench.measure.rankings.filter(
        (ranking) => ranking !== 'guides' || cell.settings.guides.length > 0,
      );
      const evaluation = await engine.evaluate(inputs.queries, {
        ...bench.measure,
        rankings,
        keepScores: true,
        signal,
      });
      const scores = Object.fromEntries(rankings.map((ranking) => [ranking, evaluation[ranking]!.scores]));
      return {
        seed,
        ...effort,
        settings: cell.settings,
        labels: cell.labels,
        queries: inputs.queries.map(({ id }) => id),
        scores,
      };
    },
  );
  await folder.write(recordFile(run), JSON.stringify(record));
  await folder.remove(work);
}
