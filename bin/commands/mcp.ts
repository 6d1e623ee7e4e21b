import { BaseCommand } from '../base-command.js';
import { interruptSignal } from '../interrupt.js';
import { configFlag, deviceFlags } from '../options/flags.js';

export class Mcp extends BaseCommand {
  static override summary = 'Offer search and get_document tools to an MCP client, over stdio.';
  static override examples = ['<%= config.bin %> mcp --index /path/to/.pdmr'];
  static override flags = { ...configFlag, ...deviceFlags };

  async run(): Promise<void> {
    const { flags } = await this.parse(Mcp);
    const { serveMcp } = await import('../serve/mcp.js');
    await this.withEngine(flags, async (engine) => {
      await engine.status(); // A wrong --index should fail now, where its owner sees it.
      await serveMcp(engine, this.config.version, interruptSignal());
    });
  }
}
