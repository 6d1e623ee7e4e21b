import { PdmrError, messageOf } from '../errors.js';

export function badInput(origin: string, problem: string): PdmrError {
  return new PdmrError('BAD_INPUT', `${origin}: ${problem}`);
}

/** A whole file that cannot be used. A source skips it; as a label or query file it is bad input. */
export class UnusableFile extends PdmrError {
  constructor(
    path: string,
    readonly reason: string,
    code: 'BAD_INPUT' | 'LIMIT_EXCEEDED' | 'SOURCE_UNAVAILABLE' = 'BAD_INPUT',
  ) {
    super(code, `${path}: ${reason}.`);
  }
}

/** A readable file whose fields are not the ones looked for. */
export class UnknownLayout extends UnusableFile {}

const SYSTEM_REASONS = new Map([
  ['ENOENT', 'it does not exist; check the path'],
  ['ENOTDIR', 'it does not exist; check the path'],
  ['EACCES', 'permission denied; make it readable'],
  ['EPERM', 'permission denied; make it readable'],
  ['ELOOP', 'it is a link that leads back to itself; repair the link'],
]);

export function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | null)?.code ?? '');
}

/** Explains an error from the file system or from gunzip. */
export function unreadable(path: string, error: unknown): PdmrError {
  if (error instanceof PdmrError) return error;
  const code = codeOf(error);
  if (code.startsWith('Z_'))
    return new UnusableFile(path, 'the gzip data is damaged or cut off; fetch it again');
  const reason = SYSTEM_REASONS.get(code) ?? `it cannot be read (${messageOf(error)})`;
  return new UnusableFile(path, reason, 'SOURCE_UNAVAILABLE');
}

/** A value from a file, short and on one line, for a message. */
export function quoted(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > 80 ? `${text.slice(0, 80)}...` : text;
}
