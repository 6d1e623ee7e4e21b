import { existsSync } from 'node:fs';
import type { Engine, EngineOptions, Ranking } from '../../contracts/engine.js';
import type { AnyPlugin } from '../../contracts/plugin.js';
import type { Settings } from '../../contracts/settings.js';
import { PdmrError, throwIfAborted } from '../../errors.js';
import { toPdmrError } from '../../indexing/errors.js';
import { digest } from '../../plugin-host/fingerprints.js';
import { checkRanking, RANKINGS } from '../../search/validate.js';
import { checkTrainOptions } from '../../training/planning.js';
import { checkDepth } from '../evaluate.js';
import { checkAblationConfig, type AblationConfig } from './config.js';
import { OutputFolder } from './folder.js';
import { cellPath, resolveGrid, selectCells, type Cell } from './grid.js';
import { htmlReport } from './html.js';
import { readInputs, type DataOptions } from './inputs.js';
import { markdownReport } from './markdown.js';
import { carryOut, recordFile, type Bench, type Run, type RunRecord } from './run.js';
import { summariseGroups, type AblationResult } from './summary.js';

export interface AblationOptions
  extends DataOptions, Pick<EngineOptions, 'plugins' | 'device' | 'threads' | 'onProgress'> {
  out: string;
  /** Each run's length. With neither, each cell's settings decide. */
  steps?: number;
  budgetSeconds?: number;
  /** Repeats each cell with the seeds from 0 up to this. */
  seeds?: number;
  /** Run only these groups, cells or GROUP/CELL paths. The reports still show every finished cell. */
  only?: string[];
  /** In place of the config's. */
  rankings?: Ranking[];
  depth?: 10 | 100;
  signal?: AbortSignal;
}

/** What core cannot name for itself. */
export interface AblationHost {
  openEngine(options: EngineOptions): Promise<Engine>;
  builtInPlugins: AnyPlugin[];
  presets: Record<string, Settings>;
}

const MOST_SEEDS = 1000;

function checkOptions({
  steps,
  budgetSeconds,
  seeds = 1,
  sample = 1,
  rankings,
  depth,
}: AblationOptions): void {
  checkTrainOptions({ steps, budgetSeconds });
  checkDepth(depth);
  rankings?.forEach(checkRanking);
  if (!(Number.isInteger(seeds) && seeds >= 1 && seeds <= MOST_SEEDS)) {
    throw new PdmrError(
      'BAD_USAGE',
      `The number of seeds must be a whole number from 1 to ${MOST_SEEDS}, not ${seeds}.`,
    );
  }
  if (!(Number.isInteger(sample) && sample >= 1)) {
    throw new PdmrError('BAD_USAGE', `The sample must be a whole number of queries from 1, not ${sample}.`);
  }
}

function runOf(cell: Cell, seed: number, { inputs: { digests }, plan, measure }: Bench): Run {
  return {
    id: digest(cell.key, seed, plan, measure, digests.corpusAndQueries, cell.labels && digests.labels),
    cell,
    seed,
  };
}

async function runGrid(
  given: AblationConfig,
  options: AblationOptions,
  host: AblationHost,
): Promise<AblationResult> {
  checkOptions(options);
  const {
    data,
    plugins = [],
    device,
    threads,
    onProgress,
    steps,
    budgetSeconds,
    depth = 100,
    signal,
  } = options;
  const config = await checkAblationConfig(given);
  const cells = resolveGrid(config, [...host.builtInPlugins, ...plugins], host.presets);
  const selected = selectCells(cells, options.only);
  const inputs = await readInputs(
    options,
    cells.some(({ labels }) => labels),
  );
  const folder = await OutputFolder.open(options.out);
  const rankings = RANKINGS.filter((ranking) =>
    (options.rankings ?? config.rankings ?? ['model']).includes(ranking),
  );
  const open: Bench['open'] = (own) => host.openEngine({ plugins, device, threads, onProgress, ...own });
  const bench: Bench = {
    folder,
    data,
    inputs,
    plan: { steps, budgetSeconds },
    measure: { rankings, depth },
    open,
    signal,
  };

  const seeds = Array.from({ length: options.seeds ?? 1 }, (_, seed) => seed);
  const recordsOf = async (cell: Cell): Promise<RunRecord[]> =>
    (
      await Promise.all(seeds.map((seed) => folder.readJson<RunRecord>(recordFile(runOf(cell, seed, bench)))))
    ).flatMap((record) => record ?? []);
  const writeReports = (): Promise<AblationResult> =>
    folder.inTurn('reports', async () => {
      const groups = summariseGroups(cells, await Promise.all(cells.map(recordsOf)));
      const conditions = { data, queries: inputs.queries.length, depth, seeds: seeds.length, ...bench.plan };
      const result: AblationResult = { title: config.title ?? 'Ablation', ...conditions, rankings, groups };
      await folder.write('results.json', `${JSON.stringify(result, null, 2)}\n`);
      await folder.write('results.md', markdownReport(result));
      await folder.write('report.html', htmlReport(result));
      return result;
    });

  const tell = (message: string): void => onProgress?.({ type: 'notice', level: 'info', message });
  const isDone = (run: Run): boolean => existsSync(folder.path(recordFile(run)));
  // Seed by seed, so that a grid cut short is whole for its first seeds.
  for (const run of seeds.flatMap((seed) => selected.map((cell) => runOf(cell, seed, bench)))) {
    throwIfAborted(signal);
    if (isDone(run)) continue;
    const claim = await folder.claim(run.id);
    tell(
      `${cellPath(run.cell)}, seed ${run.seed}${claim ? '.' : ', is left to the process that is running it.'}`,
    );
    if (!claim) continue;
    try {
      if (!isDone(run)) await carryOut(run, bench);
    } finally {
      await claim.release();
    }
    await writeReports();
  }
  return writeReports();
}

/** Runs what `options.out` still lacks of a grid, and writes its tables and report there. */
export function runAblation(
  config: AblationConfig,
  options: AblationOptions,
  host: AblationHost,
): Promise<AblationResult> {
  return runGrid(config, options, host).catch((error: unknown) => Promise.reject(toPdmrError(error)));
}
