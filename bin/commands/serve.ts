import { once } from 'node:events';
import { Flags } from '@oclif/core';
import { BaseCommand } from '../base-command.js';
import { interruptSignal } from '../interrupt.js';
import { configFlag, deviceFlags, REPEATABLE } from '../options/flags.js';
import { say } from '../output/terminal.js';
import { warmUp } from '../serve/warm-up.js';

export class Serve extends BaseCommand {
  static override summary = 'Serve the HTTP API and a search page.';
  static override description =
    'It is read-only and answers only this machine unless told otherwise. It follows changes and training by other processes.';
  static override examples = [
    '<%= config.bin %> serve',
    '<%= config.bin %> serve --host 0.0.0.0 --token-file token.txt --allow-writes',
  ];
  static override flags = {
    port: Flags.integer({
      default: 7367,
      min: 0,
      max: 65535,
      helpValue: 'N',
      summary: 'The port. 0 picks a free one.',
    }),
    host: Flags.string({
      default: '127.0.0.1',
      helpValue: 'ADDRESS',
      summary: 'The address to listen on. Any but loopback needs a token.',
    }),
    'token-file': Flags.string({
      helpValue: 'FILE',
      summary: 'A file with the token that clients must send, in place of PDMR_ENGINE_TOKEN.',
    }),
    'allow-writes': Flags.boolean({ summary: 'Let clients add and remove documents and record labels.' }),
    'allow-host': Flags.string({
      ...REPEATABLE,
      helpValue: 'NAME',
      summary: 'A host name that clients may call the server by.',
    }),
    'allow-origin': Flags.string({
      ...REPEATABLE,
      helpValue: 'ORIGIN',
      summary: 'Another site whose pages may call the API.',
    }),
    'max-body': Flags.integer({
      default: 8,
      min: 1,
      max: 256,
      helpValue: 'MIB',
      summary: 'The largest request body.',
    }),
    'max-queue': Flags.integer({
      default: 256,
      min: 1,
      helpValue: 'N',
      summary: 'How many requests may wait at once.',
    }),
    ...configFlag,
    ...deviceFlags,
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(Serve);
    const { checkAccess, readToken } = await import('../serve/access.js');
    const { startServer } = await import('../serve/server.js');
    const options = {
      host: flags.host,
      port: flags.port,
      token: await readToken(flags['token-file']),
      allowedHosts: flags['allow-host'] ?? [],
      allowedOrigins: flags['allow-origin'] ?? [],
      writable: flags['allow-writes'] ?? false,
      maxBodyBytes: flags['max-body'] * 2 ** 20,
      maxQueue: flags['max-queue'],
      version: this.config.version,
      log: say,
    };
    checkAccess(options);

    await this.withEngine(flags, async (engine) => {
      // A missing index is a mistake, unless clients are to create it.
      if (!options.writable) await engine.status();
      await warmUp(engine);
      const server = await startServer(engine, options);
      const stopped = once(interruptSignal(), 'abort');
      this.output({ url: server.url }, server.url);
      say(
        `Serving the index${options.writable ? '' : ', read-only'}. Open that address to search; Ctrl-C stops.`,
      );
      await stopped;
      await server.close();
    });
  }
}
