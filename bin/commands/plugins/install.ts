import { Args } from '@oclif/core';
import { BaseCommand } from '../../base-command.js';
import { packageReport } from '../../plugin-packages/describe.js';
import { installPackage } from '../../plugin-packages/manager.js';

export class PluginsInstall extends BaseCommand {
  static override summary = 'Install a plugin package for this user.';
  static override description =
    'A folder is copied, so install it again after an edit, or use `plugins link`. A plugin runs with your rights: install only code that you trust.';
  static override examples = [
    '<%= config.bin %> plugins install ./my-ids',
    '<%= config.bin %> plugins install git+https://example.com/my-ids.git',
  ];
  static override args = {
    source: Args.string({
      required: true,
      ignoreStdin: true,
      description: 'An npm name, a tarball, a git URL or a folder.',
    }),
  };

  async run(): Promise<void> {
    const { args } = await this.parse(PluginsInstall);
    this.output(...packageReport('Installed', await installPackage(this.config, args.source)));
  }
}
