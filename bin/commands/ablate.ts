import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Args, Command, Flags } from '@oclif/core';
import { ablate, type AblationConfig, type AblationResult } from '../../index.js';
import { interruptSignal } from '../interrupt.js';
import { readConfigFile } from '../options/config-file.js';
import { deviceFlags, RANKINGS, REPEATABLE, settingsFlags, trainingFlags } from '../options/flags.js';
import { settingsFrom } from '../options/settings.js';
import { table } from '../output/format.js';
import { createProgressReporter } from '../output/progress.js';
import { clearStatus, print, printJson } from '../output/terminal.js';
import { installedPlugins } from '../plugin-packages/load.js';
import { planFrom } from '../training.js';

export class Ablate extends Command {
  static override enableJsonFlag = true;
  static override summary = 'Train and measure a grid of settings, and write tables and a report.';
  static override description =
    'Every cell trains from the pretrained backbone. Cells share passages, embeddings and generated queries. The same command resumes, and several processes can share one output folder. Settings flags change the base of the grid.';
  static override examples = [
    '<%= config.bin %> ablate losses --data ./scifact --steps 500 --seeds 3',
    '<%= config.bin %> ablate paper --data ./nq320k --llm-url http://localhost:8000/v1 --out nq-ablation',
  ];
  static override args = {
    grid: Args.string({
      required: true,
      ignoreStdin: true,
      description: 'A JSON or YAML file, or a ready grid: paper, paper-small, identifiers or losses.',
    }),
  };
  static override flags = {
    data: Flags.string({
      required: true,
      helpValue: 'PATH',
      summary: 'A BEIR folder, or any corpus if --queries is given.',
    }),
    queries: Flags.string({ helpValue: 'PATH', summary: "The judged queries, the data set's by default." }),
    split: Flags.string({ helpValue: 'NAME', summary: 'The split to measure on, test by default.' }),
    sample: Flags.integer({
      min: 1,
      helpValue: 'N',
      summary: 'Measure on a fixed random sample of the queries.',
    }),
    labels: Flags.string({
      helpValue: 'PATH',
      summary: "Labels for the cells that use them, the data set's train split by default.",
    }),
    out: Flags.string({
      default: 'ablation',
      helpValue: 'DIR',
      summary: 'The folder for results and work in progress.',
    }),
    only: Flags.string({
      multiple: true,
      helpValue: 'CELL',
      summary: 'Run only these groups, cells or GROUP/CELL paths.',
    }),
    ranking: Flags.option({
      ...REPEATABLE,
      options: RANKINGS,
      summary: "The rankings to measure, in place of the grid's.",
    })(),
    depth: Flags.option({
      options: ['10', '100'] as const,
      default: '100',
      summary: 'How far to rank. 10 is faster and gives no MRR@100.',
    })(),
    config: Flags.string({
      helpValue: 'FILE',
      summary: "A JSON or YAML file of local plugin modules, and of settings that replace the base's.",
    }),
    budget: trainingFlags.budget,
    steps: trainingFlags.steps,
    seeds: Flags.integer({
      helpGroup: 'TRAINING',
      min: 1,
      default: 1,
      helpValue: 'N',
      summary: 'Run each cell with this many seeds.',
    }),
    ...deviceFlags,
    ...settingsFlags,
    rebuild: Flags.boolean({ hidden: true }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Ablate);
    const gridFile = await readConfigFile(await this.pathOf(args.grid));
    const grid = gridFile.settings as AblationConfig;
    const file = flags.config === undefined ? undefined : await readConfigFile(flags.config);
    const plugins = await installedPlugins(this.config, [...gridFile.plugins, ...(file?.plugins ?? [])]);
    // The output folder is no index, so no remembered settings come into it.
    const base = await settingsFrom(
      flags,
      { ...grid.base, ...file?.settings },
      { index: flags.out, plugins },
    );
    const { data, queries, split, sample, labels, out, only, seeds, device, threads } = flags;
    const result = await ablate(
      { ...grid, base },
      {
        ...{ data, queries, split, sample, labels, out, only, seeds, device, threads, plugins },
        steps: flags.steps,
        budgetSeconds: planFrom({ budget: flags.budget }).budgetSeconds,
        rankings: flags.ranking,
        depth: flags.depth === '10' ? 10 : 100,
        onProgress: createProgressReporter(),
        signal: interruptSignal(),
      },
    ).finally(clearStatus);
    if (this.jsonEnabled()) printJson(result);
    else
      print([
        ...summaryLines(result),
        '',
        `The intervals are in ${join(out, 'report.html')}, results.md and results.json.`,
      ]);
  }

  private async pathOf(grid: string): Promise<string> {
    const ready = join(this.config.root, 'examples', 'ablations');
    return (await readdir(ready)).includes(`${grid}.yaml`) ? join(ready, `${grid}.yaml`) : grid;
  }

  /** `main` reports every failure. */
  protected override async catch(error: Error): Promise<never> {
    throw error;
  }
}

function summaryLines({ groups, rankings }: AblationResult): string[] {
  const rows = groups.flatMap((group) =>
    group.cells.map(({ name, runs, figures }) => [
      `${group.name}/${name}`,
      String(runs.length),
      ...rankings.map((ranking) => {
        const figure = figures[ranking]?.['R@1'];
        return figure ? (100 * figure.mean).toFixed(1) : '-';
      }),
    ]),
  );
  return table([['cell', 'runs', ...rankings.map((ranking) => `R@1 ${ranking}`)], ...rows]);
}
