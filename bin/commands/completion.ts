import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Args, Plugin, type Command, type Config } from '@oclif/core';
import { BaseCommand } from '../base-command.js';

/** Where oclif's generator writes each shell's script, inside its folder. */
const SCRIPTS = {
  bash: 'bash/pdmr-engine.bash',
  zsh: 'zsh/_pdmr-engine',
  powershell: 'powershell/pdmr-engine.ps1',
};
type Shell = keyof typeof SCRIPTS;

export class Completion extends BaseCommand {
  static override summary = 'Print a script that completes commands and flags in a shell.';
  static override examples = [
    '<%= config.bin %> completion bash > ~/.pdmr-engine.bash && echo "source ~/.pdmr-engine.bash" >> ~/.bashrc',
    '<%= config.bin %> completion zsh > "${fpath[1]}/_pdmr-engine"',
    '<%= config.bin %> completion powershell >> $PROFILE',
  ];
  static override args = {
    shell: Args.string({
      required: true,
      ignoreStdin: true,
      options: Object.keys(SCRIPTS),
      description: 'The shell.',
    }),
  };

  async run(): Promise<void> {
    const { args } = await this.parse(Completion);
    const script = await generate(this.config, args.shell as Shell);
    this.output({ script }, script.split(/\r?\n/));
  }
}

/** The plugin is loaded here, since listing it in package.json would slow down every other command. */
async function generate(config: Config, shell: Shell): Promise<string> {
  const name = '@oclif/plugin-autocomplete';
  const plugin = new Plugin({ name, root: fileURLToPath(new URL('..', import.meta.resolve(name))) });
  await plugin.load();
  const Create = await plugin.findCommand('autocomplete:create', { must: true });
  const cacheDir = await mkdtemp(join(tmpdir(), 'pdmr-completion-'));
  try {
    // `Create.run` would load the configuration anew, and so write to the user's cache.
    const command: Command = Reflect.construct(Create, [
      [],
      Object.create(config, { cacheDir: { value: cacheDir } }),
    ]);
    await command.run();
    return await readFile(join(cacheDir, 'autocomplete', 'functions', SCRIPTS[shell]), 'utf8');
  } finally {
    await rm(cacheDir, { recursive: true, force: true });
  }
}
