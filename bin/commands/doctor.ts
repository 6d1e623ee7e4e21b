import { diagnose } from '../../index.js';
import { BaseCommand } from '../base-command.js';
import { deviceFlags } from '../options/flags.js';
import { table } from '../output/format.js';

export class Doctor extends BaseCommand {
  static override summary = 'Try each device, and show its speed or what it needs.';
  static override flags = { threads: deviceFlags.threads };

  async run(): Promise<void> {
    const { flags } = await this.parse(Doctor);
    const diagnosis = await diagnose({ threads: flags.threads });
    const rows = diagnosis.devices.map((report) => [
      report.device,
      report.works
        ? `${Number(report.gigaflops.toPrecision(3))} GFLOP/s. ${report.note ?? ''}`
        : report.problem,
    ]);
    this.output(diagnosis, [...table(rows), `--device auto trains on ${diagnosis.auto}.`]);
  }
}
