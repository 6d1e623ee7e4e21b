import { Args } from '@oclif/core';
import { BaseCommand } from '../base-command.js';
import { configFlag } from '../options/flags.js';
import { count } from '../output/format.js';

export class Remove extends BaseCommand {
  static override summary = 'Remove documents from the index.';
  static override description =
    'A document that is still in its source comes back with the next `index`, unless --exclude leaves it out.';
  static override examples = ['<%= config.bin %> remove docs/old.md docs/draft.md'];
  static override strict = false;
  static override args = {
    id: Args.string({ required: true, ignoreStdin: true, description: 'Document ids.' }),
  };
  static override flags = configFlag;

  async run(): Promise<void> {
    const { argv, flags } = await this.parse(Remove);
    const result = await this.withEngine(flags, (engine) => engine.remove(argv as string[]));
    this.output(result, `Removed ${count(result.removed, 'document')}.`);
  }
}
