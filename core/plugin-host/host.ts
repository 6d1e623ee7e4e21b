import type { AnyPlugin, PluginContext, PluginKind } from '../contracts/plugin.js';
import type { Settings } from '../contracts/settings.js';
import { PdmrError } from '../errors.js';
import { Pipeline, type PluginRecord } from './pipeline.js';
import { assertPlugin, PLUGIN_NAME } from './shape.js';

/** The plugins that the caller passed in. Names in settings resolve against these and nothing else. */
export class PluginHost {
  readonly plugins: readonly AnyPlugin[];

  constructor(
    plugins: readonly AnyPlugin[],
    readonly makeContext: (plugin: AnyPlugin) => PluginContext,
  ) {
    this.plugins = [...new Set(plugins)];
    for (const plugin of this.plugins) assertPlugin(plugin);
    const twin = this.plugins.find((plugin) => this.lookUp(plugin.kind, plugin.name) !== plugin);
    if (twin) {
      const message = `Two ${twin.kind} plugins are named "${twin.name}". Rename or remove one.`;
      throw new PdmrError('PLUGIN_INCOMPATIBLE', message);
    }
  }

  lookUp(kind: PluginKind, name: string): AnyPlugin | undefined {
    return this.plugins.find((plugin) => plugin.kind === kind && plugin.name === name);
  }

  /** `recorded` is the manifest's list of plugins, which tells where a missing one came from. */
  find(kind: PluginKind, name: string, recorded: readonly PluginRecord[] = []): AnyPlugin {
    const plugin = this.lookUp(kind, name);
    if (plugin) return plugin;
    const source = recorded.find((record) => record.kind === kind && record.name === name)?.package;
    // The index may be a stranger's, and the user may paste this command into a shell.
    const install =
      source && PLUGIN_NAME.test(source)
        ? ` The index needs it: run "pdmr-engine plugins install ${source}".`
        : '';
    const known = this.plugins.filter((other) => other.kind === kind).map((other) => other.name);
    throw new PdmrError(
      'UNKNOWN_PLUGIN',
      `Unknown ${kind} plugin ${JSON.stringify(name)}.${install} Known ones: ${known.join(', ') || 'none'}.`,
    );
  }

  pipeline(settings: Settings, recorded: readonly PluginRecord[] = []): Pipeline {
    return new Pipeline(this, settings, recorded);
  }
}
