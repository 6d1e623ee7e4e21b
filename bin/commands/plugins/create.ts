import { Args, Flags } from '@oclif/core';
import { PLUGIN_KINDS } from '../../../index.js';
import { BaseCommand } from '../../base-command.js';
import { shellWord } from '../../output/format.js';
import { scaffoldPlugin } from '../../plugin-packages/scaffold.js';

export class PluginsCreate extends BaseCommand {
  static override summary = 'Write a working, typed plugin package with a test.';
  static override examples = ['<%= config.bin %> plugins create my-ids --kind identifier'];
  static override args = {
    name: Args.string({
      required: true,
      ignoreStdin: true,
      description: 'The new folder, which names the plugin.',
    }),
  };
  static override flags = {
    kind: Flags.option({
      options: PLUGIN_KINDS,
      default: 'identifier',
      summary: 'The stage that it takes over.',
    })(),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(PluginsCreate);
    const name = await scaffoldPlugin(this.config, args.name, flags.kind);
    const folder = /^[./]/.test(args.name) ? args.name : `./${args.name}`;
    this.output({ name, kind: flags.kind, folder }, [
      `Wrote the ${flags.kind} plugin ${name}. Edit ${folder}/index.js, then run:`,
      `  pdmr-engine plugins test ${shellWord(folder)}`,
      `  pdmr-engine plugins install ${shellWord(folder)}`,
    ]);
  }
}
