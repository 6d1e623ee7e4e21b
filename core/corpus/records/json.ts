import { Tokenizer, TokenParser, TokenType } from '@streamparser/json';
import { PdmrError } from '../../errors.js';
import { checkLength, isPlainObject } from '../normalise-document.js';
import { badInput, quoted } from '../problems.js';
import { MAX_RECORD_CHARACTERS, readHead, readLines, readText } from '../text.js';
import { keyFinder, type FileRecord, type RecordShape } from './fields.js';

const MAY_HOLD_LONG_INTEGER = /[:,[]\s*-?\d{16}/;
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

function losesDigits(literal: string): boolean {
  return /^-?\d+$/.test(literal) && !Number.isSafeInteger(Number(literal));
}

function quoteLongIntegers(validJson: string): string {
  let inString = false;
  return validJson.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
    if (token === '"') inString = !inString;
    return !inString && losesDigits(token) ? `"${token}"` : token;
  });
}

function malformed(origin: string): PdmrError {
  return badInput(origin, 'this is not valid JSON. Repair or remove the line.');
}

function toRecord(value: unknown, path: string, line: number): FileRecord {
  const origin = `${path}:${line}`;
  if (!isPlainObject(value))
    throw badInput(origin, `found ${quoted(value)}. Make each record a JSON object.`);
  return { fields: value, line, origin };
}

/** Integers too long for a double become strings, unless `exactIntegers` is off, which is quicker. */
export async function* readJsonLines(path: string, exactIntegers = true): AsyncGenerator<FileRecord> {
  for await (const { text, line } of readLines(path)) {
    // Files joined with `cat` have a byte order mark at each seam, which `trim` removes.
    const json = text.trim();
    let value: unknown;
    try {
      value = JSON.parse(json);
    } catch {
      throw malformed(`${path}:${line}`);
    }
    if (exactIntegers && MAY_HOLD_LONG_INTEGER.test(json)) value = JSON.parse(quoteLongIntegers(json));
    yield toRecord(value, path, line);
  }
}

class ExactTokenizer extends Tokenizer {
  protected override parseNumber(literal: string): number {
    // The token parser passes a value through whatever its type.
    return losesDigits(literal) ? (literal as unknown as number) : Number(literal);
  }
}

export async function isJsonArray(path: string): Promise<boolean> {
  return (await readHead(path)).text.trimStart().startsWith('[');
}

/** The records of `{"documents": [...]}` and the like; any other object is a record itself. */
function unwrap(value: unknown, shape: RecordShape): unknown[] {
  const isRecord = (item: unknown): boolean => {
    if (!isPlainObject(item)) return false;
    const key = keyFinder(item)(shape.required);
    return key !== undefined && !(Array.isArray(item[key]) && isPlainObject(item[key][0]));
  };
  if (!isPlainObject(value)) return [value];
  const lists = Object.values(value).filter((item) => Array.isArray(item) && isRecord(item[0]));
  return lists.length === 1 && !isRecord(value) ? (lists[0] as unknown[]) : [value];
}

/** Streams an array of records, or one object after another. */
export async function* readJson(path: string, shape: RecordShape): AsyncGenerator<FileRecord> {
  const isArray = await isJsonArray(path);
  const tokenizer = new ExactTokenizer();
  const parser = new TokenParser({ paths: [isArray ? '$.*' : '$'], keepStack: false, separator: '' });
  let ready: FileRecord[] = [];
  let line = 1;
  let firstLine = 1;
  let depth = isArray ? -1 : 0;
  let pendingCharacters = 0;
  tokenizer.onToken = (info) => {
    if (depth === 0) firstLine = line;
    if (info.token === TokenType.LEFT_BRACE || info.token === TokenType.LEFT_BRACKET) depth++;
    if (info.token === TokenType.RIGHT_BRACE || info.token === TokenType.RIGHT_BRACKET) depth--;
    parser.write(info);
  };
  parser.onValue = ({ value }) => {
    for (const item of isArray ? [value] : unwrap(value, shape)) ready.push(toRecord(item, path, firstLine));
    pendingCharacters = 0;
  };
  // The records before a fault come first, since they tell whether the file is a corpus at all.
  function* feed(write: () => void): Generator<FileRecord> {
    let failure: PdmrError | undefined;
    try {
      write();
    } catch (error) {
      failure = error instanceof PdmrError ? error : malformed(`${path}:${line}`);
    }
    yield* ready;
    ready = [];
    if (failure) throw failure;
  }
  for await (const piece of readText(path)) {
    checkLength((pendingCharacters += piece.length), MAX_RECORD_CHARACTERS, 'record', `${path}:${firstLine}`);
    yield* feed(() => {
      for (const part of piece.split(/(?<=\n)/)) {
        tokenizer.write(part);
        if (part.endsWith('\n')) line++;
      }
    });
  }
  yield* feed(() => {
    tokenizer.end();
    if (depth !== (isArray ? -1 : 0))
      throw badInput(`${path}:${line}`, 'the JSON is cut off. Complete the file.');
  });
}
