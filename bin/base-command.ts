import { Command, Flags } from '@oclif/core';
import { openEngine, type Engine, type SettingsInput } from '../index.js';
import { readConfigFile } from './options/config-file.js';
import type { EngineFlags } from './options/flags.js';
import { settingsFrom } from './options/settings.js';
import { createProgressReporter } from './output/progress.js';
import { clearStatus, print, printJson, say } from './output/terminal.js';
import { installedPlugins } from './plugin-packages/load.js';
import { trainCommand } from './training.js';

export const DEFAULT_INDEX = '.pdmr';

export abstract class BaseCommand extends Command {
  static override enableJsonFlag = true;
  static override baseFlags = {
    index: Flags.string({
      helpGroup: 'GLOBAL',
      helpValue: 'DIR',
      summary: `The index's folder, ${DEFAULT_INDEX} by default.`,
    }),
  };

  /** Whether the command applies and remembers the settings that it is given. */
  protected readonly changesSettings: boolean = false;

  protected async withEngine<Result>(
    flags: EngineFlags,
    use: (engine: Engine) => Promise<Result>,
  ): Promise<Result> {
    const file = flags.config === undefined ? undefined : await readConfigFile(flags.config);
    const plugins = await installedPlugins(this.config, file?.plugins);
    const options = { index: flags.index, plugins, device: flags.device, threads: flags.threads };
    let settings: SettingsInput | undefined;
    if (this.changesSettings) settings = await settingsFrom(flags, file?.settings ?? {}, options);

    const engine = await openEngine({
      ...options,
      settings,
      rebuild: flags.rebuild,
      onProgress: createProgressReporter(),
    });
    try {
      return await use(engine);
    } finally {
      clearStatus();
      await engine.close();
    }
  }

  /** Prints a result: `json` under `--json`, and otherwise the lines. */
  protected output(json: object, lines: string | string[]): void {
    if (this.jsonEnabled()) printJson(json);
    else print(lines);
  }

  /** Reports training that a signal cut short. That is no success, so scripts must not take it for one. */
  protected outputStopped(json: object, flags: EngineFlags): void {
    const message = `Training stopped early. To go on from the last checkpoint, run: ${trainCommand(flags)}`;
    say(message);
    this.output({ ...json, error: { code: 'ABORTED', message } }, []);
    process.exitCode = 1;
  }

  /** `main` reports every failure, including those that never reach a command. */
  protected override async catch(error: Error): Promise<never> {
    throw error;
  }
}
