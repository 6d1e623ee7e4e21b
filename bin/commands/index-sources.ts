import { Args, Flags } from '@oclif/core';
import {
  PdmrError,
  type Engine,
  type IndexOptions,
  type IndexResult,
  type TrainOptions,
} from '../../index.js';
import { BaseCommand, DEFAULT_INDEX } from '../base-command.js';
import { interruptSignal } from '../interrupt.js';
import { configFlag, deviceFlags, REPEATABLE, settingsFlags, trainingFlags } from '../options/flags.js';
import type { EngineFlags } from '../options/flags.js';
import { estimateLines } from '../output/estimate.js';
import { indexLines } from '../output/reports.js';
import { print, say } from '../output/terminal.js';
import { planFrom, trainCommand, trainingSummary } from '../training.js';
import { watchSources } from '../watch.js';

const FIELD = { helpGroup: 'RECORD', helpValue: 'FIELD' };

export class Index extends BaseCommand {
  static override summary = 'Bring the index in line with files, folders or BEIR sets, then train.';
  static override description =
    'Only what changed is added, updated or removed. Documents can be searched as soon as they are committed, before training starts. Settings, --exclude and field names are remembered.';
  static override examples = [
    '<%= config.bin %> index docs',
    '<%= config.bin %> index ./scifact --labels ./scifact --budget 5m',
    '<%= config.bin %> index wiki=../pages --exclude "drafts/**" --watch',
  ];
  static override strict = false;
  static override args = {
    path: Args.string({
      ignoreStdin: true,
      description: 'PATH or NAME=PATH. With none, every known source.',
    }),
  };
  static override flags = {
    'no-train': Flags.boolean({
      exclusive: ['budget', 'steps'],
      summary: 'Stop once the documents are committed.',
    }),
    exclude: Flags.string({ ...REPEATABLE, helpValue: 'GLOB', summary: 'Leave out the paths that match.' }),
    'dry-run': Flags.boolean({
      exclusive: ['watch'],
      summary: 'Count the changes and estimate their cost, without making them.',
    }),
    force: Flags.boolean({
      summary: 'Remove the documents of missing, empty or unreadable sources and files.',
    }),
    watch: Flags.boolean({ summary: 'Keep running, and index again whenever a source changes.' }),
    'id-field': Flags.string({ ...FIELD, summary: "The field that holds a record's id." }),
    'title-field': Flags.string({ ...FIELD, summary: "The field that holds a record's title." }),
    'text-field': Flags.string({ ...FIELD, ...REPEATABLE, summary: "A field that holds a record's text." }),
    ...configFlag,
    ...deviceFlags,
    ...trainingFlags,
    ...settingsFlags,
  };

  protected override readonly changesSettings = true;

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(Index);
    const paths = argv as string[];
    const plan = planFrom(flags);
    const signal = interruptSignal();
    const fields = { id: flags['id-field'], title: flags['title-field'], text: flags['text-field'] };
    const options: IndexOptions = {
      exclude: flags.exclude,
      fields: Object.values(fields).some(Boolean) ? fields : undefined,
      force: flags.force,
      signal,
    };

    await this.withEngine(flags, async (engine) => {
      const dryRun = flags['dry-run'];
      const labels = { labels: flags.labels, replaceLabels: flags['replace-labels'] };
      const result = await engine.index(paths, { ...options, ...labels, dryRun });
      if (dryRun) {
        const estimate = await engine.estimate(paths, { ...options, ...labels, ...plan });
        return this.output({ ...result, estimate }, [
          ...indexLines(result, true),
          ...estimateLines(estimate),
        ]);
      }
      const trains = !flags['no-train'];
      if (trains && !flags.watch) return this.train(engine, result, { ...plan, signal }, flags);

      this.output(result, indexLines(result));
      say('The documents can be searched now.');
      if (!flags.watch) return;
      const sources = (await engine.status()).sources.map((source) => source.path);
      await watchSources({ paths: sources, index: flags.index ?? DEFAULT_INDEX, signal }, (superseded) =>
        this.refresh(engine, paths, options, trains ? { ...plan, signal: superseded } : undefined),
      );
    });
  }

  private async train(
    engine: Engine,
    result: IndexResult,
    plan: TrainOptions,
    flags: EngineFlags,
  ): Promise<void> {
    if (!this.jsonEnabled()) print(indexLines(result));
    say('The documents can be searched now. Ctrl-C is safe from here on.');
    const training = await engine.train({ ...plan, onlyIfNeeded: true });
    if (!training.finished) return this.outputStopped({ ...result, training }, flags);

    const idle = training.steps === 0;
    this.output(
      { ...result, training },
      idle ? 'There is nothing new to train on.' : trainingSummary(training),
    );
    const planned = plan.budgetSeconds !== undefined || plan.steps !== undefined;
    if (idle === planned) say(`To train more, run: ${trainCommand(flags)} --budget 10m`);
  }

  /** One round of `--watch`. A file caught half written must not end the watch, so failures only warn. */
  private async refresh(
    engine: Engine,
    paths: string[],
    options: IndexOptions,
    plan?: TrainOptions,
  ): Promise<void> {
    try {
      const result = await engine.index(paths, options);
      if (result.added + result.updated + result.removed > 0) this.output(result, indexLines(result));
      const training = plan && (await engine.train({ ...plan, onlyIfNeeded: true }));
      if (training?.steps) say(trainingSummary(training));
    } catch (error) {
      if (!(error instanceof PdmrError)) throw error;
      if (error.code !== 'ABORTED') say(`Warning: ${error.message}`);
    }
  }
}
