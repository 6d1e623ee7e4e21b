import { createReadStream, type Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, extname } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { TextDecoder, getBOMEncoding } from '@exodus/bytes/encoding.js';
import { checkLength } from './normalise-document.js';
import { UnusableFile, unreadable } from './problems.js';

/** One line, row or JSON record. It leaves room for a document at its limit with every character escaped. */
export const MAX_RECORD_CHARACTERS = 150_000_000;

const GZIP_SUFFIX = /\.gz$/i;

export function unzippedName(path: string): string {
  return basename(path).replace(GZIP_SUFFIX, '');
}

/** In lower case, without the dot, and looking past `.gz`. */
export function extensionOf(path: string): string {
  return extname(unzippedName(path)).slice(1).toLowerCase();
}

export async function statOf(path: string): Promise<Stats> {
  const stats = await stat(path).catch((error: unknown) => {
    throw unreadable(path, error);
  });
  // Opening a pipe can block for ever, and the readers open a file more than once.
  if (!stats.isFile() && !stats.isDirectory()) {
    throw new UnusableFile(path, 'it is a pipe or a device; save its content to a file');
  }
  return stats;
}

async function* readChunks(path: string): AsyncGenerator<Buffer> {
  const file = createReadStream(path);
  try {
    // Errors surface through the iterator, so the callback has nothing to do.
    yield* GZIP_SUFFIX.test(path) ? pipeline(file, createGunzip({ chunkSize: 65_536 }), () => {}) : file;
  } catch (error) {
    throw unreadable(path, error);
  }
}

export async function readBytes(path: string, maxBytes: number): Promise<Buffer> {
  const checkSize = (size: number): void => {
    if (size <= maxBytes) return;
    throw new UnusableFile(path, `it is over the limit of ${maxBytes / 1e6} MB; split it`, 'LIMIT_EXCEEDED');
  };
  checkSize((await statOf(path)).size);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of readChunks(path)) {
    checkSize((size += chunk.length));
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** A strict decoder for a file that opens with these bytes. Call it with nothing to finish. */
function createDecoder(
  path: string,
  opening: Uint8Array,
  encoding = 'utf-8',
): (bytes?: Uint8Array) => string {
  const decoder = new TextDecoder(getBOMEncoding(opening) ?? encoding, { fatal: true });
  return (bytes) => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw new UnusableFile(
        path,
        `its bytes are not valid ${decoder.encoding.toUpperCase()}; save it as UTF-8`,
      );
    }
  };
}

function rejectBinary(path: string, text: string): void {
  if (text.includes('\0')) throw new UnusableFile(path, 'it is binary, not text; save it as UTF-8 text');
}

/** The text of a whole file, with `\n` for every line break. */
export function decodeText(path: string, bytes: Uint8Array, encoding?: string): string {
  const decode = createDecoder(path, bytes, encoding);
  const text = decode(bytes) + decode();
  rejectBinary(path, text);
  return text.replace(/\r\n?/g, '\n');
}

/** The text of a file in pieces, with `\n` for every line break. */
export async function* readText(path: string): AsyncGenerator<string> {
  let decode: ReturnType<typeof createDecoder> | undefined;
  let lineBreak: RegExp | undefined;
  let held = '';
  for await (const bytes of readChunks(path)) {
    const isFirst = decode === undefined;
    decode ??= createDecoder(path, bytes);
    let text = held + decode(bytes);
    if (isFirst) rejectBinary(path, text);
    held = text.endsWith('\r') ? '\r' : '';
    if (held) text = text.slice(0, -1);
    // Crawled text holds stray carriage returns, so one ends a line only where most lines end so.
    if (!lineBreak && /[\r\n]/.test(text)) {
      lineBreak = text.split(/\r(?!\n)/).length > text.split('\n').length ? /\r\n?/g : /\r\n/g;
    }
    yield lineBreak ? text.replace(lineBreak, '\n') : text;
  }
  decode?.();
}

/** Throws if any part of the file is not text. */
export async function checkText(path: string, onProgress: () => void): Promise<void> {
  const pieces = readText(path);
  try {
    while (!(await pieces.next()).done) onProgress();
  } finally {
    await pieces.return(undefined);
  }
}

export interface Head {
  text: string;
  isWholeFile: boolean;
}

export async function readHead(path: string, characters = 1000): Promise<Head> {
  let text = '';
  for await (const piece of readText(path)) {
    text += piece;
    if (text.length >= characters) return { text, isWholeFile: false };
  }
  return { text, isWholeFile: true };
}

/** The lines that are not blank, numbered from 1. */
export async function* readLines(path: string): AsyncGenerator<{ text: string; line: number }> {
  let text = '';
  let line = 1;
  for await (const piece of readText(path)) {
    const parts = piece.split('\n');
    for (const part of parts.slice(0, -1)) {
      text += part;
      if (text.trim()) yield { text, line };
      text = '';
      line++;
    }
    text += parts.at(-1);
    checkLength(text.length, MAX_RECORD_CHARACTERS, 'line', `${path}:${line}`);
  }
  if (text.trim()) yield { text, line };
}
