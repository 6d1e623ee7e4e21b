import { Args, Flags } from '@oclif/core';
import writeFileAtomic from 'write-file-atomic';
import { messageOf, PdmrError, type Evaluation } from '../../index.js';
import { BaseCommand } from '../base-command.js';
import { configFlag, deviceFlags, RANKINGS, REPEATABLE } from '../options/flags.js';
import { evaluationLines } from '../output/reports.js';
import { trecLines } from '../output/results.js';
import { say } from '../output/terminal.js';

export class Eval extends BaseCommand {
  static override summary = 'Measure the rankings on a test split.';
  static override description =
    'Reports the model alone, the guides alone and both. A query is "seen" if a training label names one of its relevant documents. The intervals are bootstrapped over all queries.';
  static override examples = [
    '<%= config.bin %> eval ./scifact',
    '<%= config.bin %> eval ./scifact --split dev --ranking model --run model.trec',
  ];
  static override args = {
    path: Args.string({
      required: true,
      ignoreStdin: true,
      description: 'A BEIR folder, or a file of judged queries.',
    }),
  };
  static override flags = {
    split: Flags.string({ helpValue: 'NAME', summary: 'The split of a BEIR folder, test by default.' }),
    ranking: Flags.option({ ...REPEATABLE, options: RANKINGS, summary: 'Measure only these rankings.' })(),
    decoding: Flags.string({
      helpValue: 'NAME',
      summary: "A decoding plugin to use in place of the index's.",
    }),
    run: Flags.string({
      helpValue: 'FILE',
      summary: 'Write a TREC run of the first ranking measured among both, model and guides.',
    }),
    ...configFlag,
    ...deviceFlags,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Eval);
    const { split, decoding, ranking: rankings } = flags;
    const evaluation = await this.withEngine(flags, (engine) =>
      engine.evaluate(args.path, { split, decoding, rankings, keepRuns: flags.run !== undefined }),
    );
    if (flags.run !== undefined) await writeRun(flags.run, evaluation);
    for (const report of Object.values(evaluation)) delete report.run;
    this.output(evaluation, evaluationLines(evaluation));
    if (!rankings && !evaluation.model) say('The model has no figures until it has been trained.');
  }
}

async function writeRun(path: string, evaluation: Evaluation): Promise<void> {
  const ranking = (['both', 'model', 'guides'] as const).find((name) => evaluation[name]);
  const run = (ranking && evaluation[ranking]?.run) ?? {};
  const lines = Object.entries(run).flatMap(([id, hits]) => trecLines(id, hits, `pdmr-engine-${ranking}`));
  try {
    await writeFileAtomic(path, `${lines.join('\n')}\n`);
  } catch (cause) {
    const message = `Could not write the run to ${path} (${messageOf(cause)}). Give --run a writable file.`;
    throw new PdmrError('WRITE_FAILED', message, { cause });
  }
}
