import { Flags } from '@oclif/core';
import { BaseCommand } from '../base-command.js';
import { configFlag } from '../options/flags.js';

export class Export extends BaseCommand {
  static override summary = 'Write a copy of the index that answers queries offline.';
  static override description =
    'The copy is consistent, includes the models, and works from a read-only folder.';
  static override examples = ['<%= config.bin %> export --snapshot ./release'];
  static override flags = {
    snapshot: Flags.string({ required: true, helpValue: 'DIR', summary: 'The folder to write.' }),
    ...configFlag,
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(Export);
    await this.withEngine(flags, (engine) => engine.snapshot(flags.snapshot));
    this.output({ snapshot: flags.snapshot }, `Wrote ${flags.snapshot}. Pass it to --index to search it.`);
  }
}
