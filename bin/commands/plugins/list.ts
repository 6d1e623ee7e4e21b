import { builtInPlugins, PLUGIN_KINDS } from '../../../index.js';
import { BaseCommand } from '../../base-command.js';
import { readConfigFile } from '../../options/config-file.js';
import { configFlag } from '../../options/flags.js';
import { pluginLines, viewOf } from '../../plugin-packages/describe.js';
import { installedPlugins } from '../../plugin-packages/load.js';

export class PluginsList extends BaseCommand {
  static override summary = 'List every plugin with its hooks, version and options.';
  static override flags = configFlag;

  async run(): Promise<void> {
    const { flags } = await this.parse(PluginsList);
    const local = flags.config === undefined ? [] : (await readConfigFile(flags.config)).plugins;
    const plugins = [
      ...builtInPlugins().map((plugin) => viewOf(plugin, true)),
      ...(await installedPlugins(this.config, local)).map((plugin) => viewOf(plugin)),
    ];
    const lines = PLUGIN_KINDS.flatMap((kind) => {
      const ofKind = plugins.filter((plugin) => plugin.kind === kind);
      if (ofKind.length === 0) return [];
      return [`${kind} (hooks: ${ofKind[0].hooks.join(', ')})`, ...ofKind.flatMap(pluginLines), ''];
    });
    this.output({ plugins }, lines.slice(0, -1));
  }
}
