import { BaseCommand } from '../base-command.js';
import { interruptSignal } from '../interrupt.js';
import { configFlag, deviceFlags, settingsFlags, trainingFlags } from '../options/flags.js';
import { planFrom, trainingSummary } from '../training.js';

export class Train extends BaseCommand {
  static override summary = 'Train on from the last checkpoint.';
  static override description =
    'Ctrl-C saves a checkpoint. With no --budget or --steps, an unfinished plan goes on where it stopped.';
  static override examples = [
    '<%= config.bin %> train --budget 30m',
    '<%= config.bin %> train --labels clicks.csv --steps 500 --seed 1',
  ];
  static override flags = { ...configFlag, ...deviceFlags, ...trainingFlags, ...settingsFlags };

  protected override readonly changesSettings = true;

  async run(): Promise<void> {
    const { flags } = await this.parse(Train);
    const options = {
      ...planFrom(flags),
      labels: flags.labels,
      replaceLabels: flags['replace-labels'],
      signal: interruptSignal(),
    };
    const result = await this.withEngine(flags, (engine) => engine.train(options));
    if (result.finished) this.output(result, trainingSummary(result));
    else this.outputStopped(result, flags);
  }
}
