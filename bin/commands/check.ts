import { Flags } from '@oclif/core';
import { BaseCommand } from '../base-command.js';
import { configFlag } from '../options/flags.js';

export class Check extends BaseCommand {
  static override summary = 'Verify every record and cross-reference. Exits with 1 on damage.';
  static override flags = {
    repair: Flags.boolean({ summary: 'Rebuild what can be derived, and list what cannot.' }),
    ...configFlag,
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(Check);
    const result = await this.withEngine(flags, (engine) => engine.check({ repair: flags.repair }));
    const { ok, problems, repaired = [], lost = [] } = result;
    const remedy = flags.repair ? 'Index the sources again to restore what was lost.' : 'Run check --repair.';
    this.output(result, [
      ...problems.map((problem) => `Problem: ${problem}`),
      ...repaired.map((item) => `Rebuilt: ${item}`),
      ...lost.map((item) => `Lost: ${item}`),
      ok ? 'The index is sound.' : `The index is damaged. ${remedy}`,
    ]);
    if (!ok) process.exitCode = 1;
  }
}
