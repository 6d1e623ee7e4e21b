import { BaseCommand } from '../base-command.js';
import { configFlag } from '../options/flags.js';
import { statusLines } from '../output/reports.js';

export class Status extends BaseCommand {
  static override summary = "Show the index's counts, sources, settings and training state.";
  static override flags = configFlag;

  async run(): Promise<void> {
    const { flags } = await this.parse(Status);
    const status = await this.withEngine(flags, (engine) => engine.status());
    this.output(status, statusLines(status));
  }
}
