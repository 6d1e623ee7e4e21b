import { stripVTControlCharacters } from 'node:util';
import { Errors, run, settings } from '@oclif/core';
import { messageOf, PdmrError } from '../index.js';
import { printJson, say } from './output/terminal.js';

export async function main(argv: string[], root: string): Promise<void> {
  settings.enableAutoTranspile = false;
  // A reader such as `head` may leave early. The command still finishes, since it may be changing the index.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE') throw error;
    });
  }

  try {
    await run(argv, root);
  } catch (thrown) {
    const error = thrown instanceof Errors.CLIError ? usageError(thrown) : thrown;
    const code = error instanceof PdmrError ? error.code : 'INTERNAL';
    const hint = code === 'INTERNAL' ? ' (Set PDMR_ENGINE_DEBUG=1 to see where it failed.)' : '';
    const message = messageOf(error) + hint;
    const flags = argv.includes('--') ? argv.slice(0, argv.indexOf('--')) : argv;
    if (flags.includes('--json')) printJson({ error: { code, message } });
    else say(`Error: ${message}`);
    if (process.env.PDMR_ENGINE_DEBUG && error instanceof Error) error.stack?.split('\n').forEach(say);
    process.exitCode = error instanceof PdmrError && error.isBadInput ? 2 : 1;
  }
}

/** oclif's messages run over several coloured lines. */
function usageError(error: Error): PdmrError {
  const cause = stripVTControlCharacters(error.message)
    .replaceAll('See more help with --help', '')
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)
    .join(' ')
    .replace(/\.$/, '');
  return new PdmrError('BAD_USAGE', `${cause}. Add --help to see the usage.`, { cause: error });
}
