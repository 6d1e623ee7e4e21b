import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Args } from '@oclif/core';
import { builtInPlugins, checkPlugin, PdmrError, type AnyPlugin } from '../../../index.js';
import { BaseCommand } from '../../base-command.js';
import { installedPlugins, loadPlugins } from '../../plugin-packages/load.js';

export class PluginsTest extends BaseCommand {
  static override summary = 'Run the conformance suite on a plugin. Exits with 1 if a check fails.';
  static override examples = ['<%= config.bin %> plugins test ./my-ids'];
  static override args = {
    plugin: Args.string({
      default: '.',
      ignoreStdin: true,
      description: "A package's folder, a module, or the name of an installed or built-in plugin.",
    }),
  };

  async run(): Promise<void> {
    const { args } = await this.parse(PluginsTest);
    const reports = [];
    for (const plugin of await this.find(args.plugin)) {
      reports.push({ name: plugin.name, kind: plugin.kind, checks: await checkPlugin(plugin) });
    }
    const ok = reports.every(({ checks }) => checks.every((check) => check.ok));
    this.output(
      { ok, plugins: reports },
      reports.flatMap(({ name, kind, checks }) => [
        `${name} (${kind})`,
        ...checks.map((check) =>
          check.ok ? `  ok    ${check.name}` : `  FAIL  ${check.name}: ${check.problem}`,
        ),
      ]),
    );
    if (!ok) process.exitCode = 1;
  }

  private async find(target: string): Promise<AnyPlugin[]> {
    if (existsSync(target) || /^[./]/.test(target)) return loadPlugins(resolve(target));
    const known = [...builtInPlugins(), ...(await installedPlugins(this.config))];
    const named = known.filter((plugin) => plugin.name === target || plugin.package === target);
    if (named.length > 0) return named;
    const names = [...new Set(known.map(({ name }) => name))].join(', ');
    throw new PdmrError('UNKNOWN_PLUGIN', `${target} is neither a path nor a plugin. Known ones: ${names}.`);
  }
}
