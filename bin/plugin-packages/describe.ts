import type { AnyPlugin, OptionSpec, PluginKind } from '../../index.js';
import { table } from '../output/format.js';
import type { PluginPackage } from './manager.js';

const HOOKS: Record<PluginKind, string[]> = {
  segmentation: ['segmentation'],
  identifier: ['identifierFit', 'identifier'],
  generator: ['querySample', 'queryGenerate'],
  filter: ['queryFilter'],
  alignment: ['alignment'],
  loss: ['loss'],
  decoding: ['decoding'],
  guide: ['guide'],
};

export interface PluginView extends Pick<AnyPlugin, 'name' | 'kind' | 'version' | 'description' | 'package'> {
  builtIn: boolean;
  /** The hooks that a plugin of its kind may tap. */
  hooks: string[];
  options: Record<string, OptionSpec>;
}

export function viewOf(plugin: AnyPlugin, builtIn = false): PluginView {
  const { name, kind, version, description, options = {} } = plugin;
  return { name, kind, version, description, package: plugin.package, builtIn, hooks: HOOKS[kind], options };
}

export function pluginLines({ name, version, description, builtIn, options, ...view }: PluginView): string[] {
  const rows = Object.entries(options).map(([option, spec]) => [
    `${option}=${JSON.stringify(spec.default)}`,
    spec.description + (spec.choices ? ` One of ${spec.choices.join(', ')}.` : ''),
  ]);
  const origin = builtIn ? 'built in' : `from ${view.package ?? 'the config file'}`;
  return [`  ${name} ${version} (${origin}): ${description}`, ...table(rows).map((row) => `      ${row}`)];
}

/** The outcome of `plugins install` or `plugins link`, as JSON and as lines. */
export function packageReport(verb: string, { name, version, plugins }: PluginPackage): [object, string[]] {
  const flagOf = (kind: PluginKind): string =>
    ({ filter: 'query-filter', guide: 'guides' })[kind as string] ?? kind;
  return [
    { package: name, version, plugins: plugins.map((plugin) => viewOf(plugin)) },
    [
      `${verb} ${name} ${version}. To use it:`,
      ...plugins.map((plugin) => `  pdmr-engine index --${flagOf(plugin.kind)} ${plugin.name}`),
    ],
  ];
}
