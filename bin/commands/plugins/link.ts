import { Args } from '@oclif/core';
import { BaseCommand } from '../../base-command.js';
import { packageReport } from '../../plugin-packages/describe.js';
import { linkPackage } from '../../plugin-packages/manager.js';

export class PluginsLink extends BaseCommand {
  static override summary = 'Use a plugin package from its folder, so that edits count at once.';
  static override examples = ['<%= config.bin %> plugins link ./my-ids'];
  static override args = {
    folder: Args.string({ default: '.', ignoreStdin: true, description: "The package's folder." }),
  };

  async run(): Promise<void> {
    const { args } = await this.parse(PluginsLink);
    this.output(...packageReport('Linked', await linkPackage(this.config, args.folder)));
  }
}
