import { Args } from '@oclif/core';
import { BaseCommand } from '../base-command.js';
import { configFlag } from '../options/flags.js';

export class Show extends BaseCommand {
  static override summary = "Show a document's passages and their identifiers.";
  static override examples = ['<%= config.bin %> show docs/faq.md'];
  static override args = {
    id: Args.string({ required: true, ignoreStdin: true, description: 'A document id.' }),
  };
  static override flags = configFlag;

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Show);
    const document = await this.withEngine(flags, (engine) => engine.get(args.id));
    this.output(document, [
      ...(document.title ? [document.title] : []),
      `id: ${document.id}`,
      ...Object.entries(document.metadata).map(([key, value]) => `${key}: ${JSON.stringify(value)}`),
      ...document.passages.flatMap(({ identifier, text, start, end }, i) => [
        '',
        `${i + 1}. ${identifier}${start === null ? '' : `  [${start}, ${end})`}`,
        ...text.split(/\r?\n/).map((line) => `   ${line}`),
      ]),
    ]);
  }
}
