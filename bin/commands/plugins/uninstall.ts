import { Args } from '@oclif/core';
import { BaseCommand } from '../../base-command.js';
import { uninstallPackage } from '../../plugin-packages/manager.js';

export class PluginsUninstall extends BaseCommand {
  static override summary = 'Remove an installed or linked plugin package.';
  static override examples = ['<%= config.bin %> plugins uninstall my-ids'];
  static override args = {
    name: Args.string({ required: true, ignoreStdin: true, description: "The package's name." }),
  };

  async run(): Promise<void> {
    const { args } = await this.parse(PluginsUninstall);
    await uninstallPackage(this.config, args.name);
    this.output({ package: args.name }, `Uninstalled ${args.name}.`);
  }
}
