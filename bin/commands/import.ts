import { Args } from '@oclif/core';
import { BaseCommand } from '../base-command.js';
import { configFlag, deviceFlags } from '../options/flags.js';

export class Import extends BaseCommand {
  static override summary = "Replace the index's model with one that was exported and trained elsewhere.";
  static override description =
    'It refuses a model that was exported for other identifiers than the index now has.';
  static override examples = ['<%= config.bin %> import ./trained'];
  static override args = {
    folder: Args.string({
      required: true,
      ignoreStdin: true,
      description: 'A T5 in Hugging Face layout, with the pdmr-export.json that export wrote.',
    }),
  };
  static override flags = { ...configFlag, ...deviceFlags };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Import);
    const result = await this.withEngine(flags, (engine) => engine.import(args.folder));
    const validation =
      result.validation === null
        ? ''
        : ` Its MRR@10 on the held-back labels is ${result.validation.toFixed(4)}.`;
    this.output(result, `Imported ${args.folder}.${validation}`);
  }
}
