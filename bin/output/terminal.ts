// Everything that the commands print goes through this file, so no text can steer the terminal.

/** Control characters, line separators, and the marks that reorder text on screen. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const CLEAR_LINE = '\r\x1b[K';

let statusShown = false;

/** The text as one harmless line. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => (/\s/.test(character) ? ' ' : '\ufffd'));
}

/** Writes lines of a result to stdout. */
export function print(lines: string | string[]): void {
  write(process.stdout, [lines].flat().map(printable));
}

/** Writes a message to stderr. */
export function say(message: string): void {
  write(process.stderr, [printable(message)]);
}

export function printJson(value: unknown): void {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  write(process.stdout, [JSON.stringify(value).replace(UNPRINTABLE, escape)]);
}

/** Shows a line on a terminal's stderr until anything else is written. */
export function showStatus(text: string): void {
  process.stderr.write(CLEAR_LINE + printable(text).slice(0, (process.stderr.columns || 80) - 1));
  statusShown = true;
}

export function clearStatus(): void {
  if (statusShown) process.stderr.write(CLEAR_LINE);
  statusShown = false;
}

function write(stream: NodeJS.WriteStream, lines: string[]): void {
  clearStatus();
  stream.write(lines.map((line) => `${line}\n`).join(''));
}
