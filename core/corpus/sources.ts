import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, posix, resolve } from 'node:path';
import type { FieldNames } from '../contracts/engine.js';
import { PdmrError, throwIfAborted } from '../errors.js';
import type { CorpusFile } from './benchmarks/data-sets.js';
import { UnknownLayout, UnusableFile } from './problems.js';
import { fileItems, recordItems, type ReadOptions, type SourceItem } from './source-file.js';
import { statOf } from './text.js';
import { walk } from './walk.js';

export type { ReadOptions, SourceItem };

export interface Source {
  /** The prefix of a folder's ids, which may be empty, or the id of a single file. */
  name: string;
  /** Absolute. */
  path: string;
  exclude: string[];
  fields: FieldNames;
}

/** `.` has no name; any other way to a folder has the folder's. */
function folderName(path: string): string {
  return /^\.[\\/]*$/.test(path) ? '' : basename(resolve(path));
}

/** Reads `PATH` or `NAME=PATH`. The path that it returns is absolute. */
export function parseSource(argument: string): Pick<Source, 'name' | 'path'> {
  const named = existsSync(argument) ? null : /^([^=]*)=(.*)$/s.exec(argument);
  const path = named ? named[2] : argument;
  if (!path) throw new PdmrError('BAD_USAGE', `"${argument}" names no path. Give PATH or NAME=PATH.`);
  if (named) return { name: named[1].replace(/\/$/, ''), path: resolve(path) };
  const isFile = existsSync(path) && statSync(path).isFile();
  return {
    name: isFile ? posix.join(folderName(dirname(path)), basename(path)) : folderName(path),
    path: resolve(path),
  };
}

async function* skipping(
  file: string,
  items: AsyncIterable<SourceItem>,
  canSkip: (error: UnusableFile) => boolean,
): AsyncGenerator<SourceItem> {
  try {
    yield* items;
  } catch (error) {
    if (!(error instanceof UnusableFile) || !canSkip(error)) throw error;
    yield { kind: 'skipped', file, reason: error.reason };
  }
}

/** A data set is all or nothing, so none of its files is skipped. */
async function* dataSetItems(
  source: Source,
  folder: string,
  corpus: (fields: FieldNames) => CorpusFile[],
): AsyncGenerator<SourceItem> {
  let isEmpty = true;
  for (const { name, read } of corpus(source.fields)) {
    const file = posix.join(folder, name);
    for await (const item of recordItems(
      { path: join(source.path, file), file, label: posix.join(source.name, file) },
      read(),
    )) {
      isEmpty = false;
      yield item;
    }
    if (isEmpty) yield { kind: 'skipped', file, reason: 'it is empty' };
  }
}

async function* folderItems(source: Source, options: ReadOptions): AsyncGenerator<SourceItem> {
  for await (const entry of walk(source.path, { ...source, indexFolder: options.indexFolder })) {
    const { path, file } = entry;
    if (entry.kind === 'skipped') yield { kind: 'skipped', file, reason: entry.reason };
    else if (entry.kind === 'dataSet') {
      const isMissing = (error: UnusableFile): boolean => file !== '' && error.code === 'SOURCE_UNAVAILABLE';
      yield* skipping(file, dataSetItems(source, file, entry.corpus), isMissing);
    } else {
      const label = posix.join(source.name, file);
      yield* skipping(file, fileItems({ path, file, label }, source.fields, options), () => true);
    }
  }
}

/** A file that the user named is refused where it is too large, out of reach, or lacks the fields of a corpus. */
function singleFileItems({ name, path, fields }: Source, options: ReadOptions): AsyncGenerator<SourceItem> {
  const items = fileItems({ path, file: '', label: name || basename(path) }, fields, options);
  return skipping('', items, (error) => error.code === 'BAD_INPUT' && !(error instanceof UnknownLayout));
}

/** Streams a source's documents, always in the same order. */
export async function* readSource(source: Source, options: ReadOptions = {}): AsyncIterable<SourceItem> {
  const isFolder = (await statOf(source.path)).isDirectory();
  for await (const item of (isFolder ? folderItems : singleFileItems)(source, options)) {
    throwIfAborted(options.signal);
    yield item;
  }
}
