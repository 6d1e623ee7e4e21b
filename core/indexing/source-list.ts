import { existsSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import { realFolder } from '../../storage/index.js';
import type { IndexOptions } from '../contracts/engine.js';
import { hashOf } from './hash.js';
import type { SourceRecord } from './records.js';

export interface NamedPath {
  name: string;
  /** Absolute. */
  path: string;
  /** The user gave the name. */
  isNamed: boolean;
}

const KEY_CHARACTERS = 8;

/** Made from the path, so a source finds its documents again after a repair that lost the list of sources. */
function newKey(path: string, sources: readonly SourceRecord[]): string {
  for (let attempt = 0; ; attempt++) {
    const key = hashOf(path, String(attempt)).slice(0, KEY_CHARACTERS);
    if (!sources.some((source) => source.key === key)) return key;
  }
}

export function pathOf(source: SourceRecord, indexFolder: string): string {
  return resolve(indexFolder, source.path);
}

/** Exclusions add up, so that a new one never exposes what an old one hid. An empty glob clears them. */
function withOptions(source: SourceRecord, { exclude = [], fields = {} }: IndexOptions): void {
  const kept = exclude.includes('') ? [] : source.exclude;
  source.exclude = [...new Set([...kept, ...exclude])].filter(Boolean);
  const given = Object.entries(fields).filter(([, names]) => names !== undefined);
  source.fields = { ...source.fields, ...Object.fromEntries(given) };
}

/** The remembered sources with these paths worked in, and the ones to read: all of them if no path is given. */
export function chooseSources(
  remembered: readonly SourceRecord[],
  paths: readonly NamedPath[],
  options: IndexOptions,
  indexFolder: string,
): { all: SourceRecord[]; chosen: SourceRecord[] } {
  const all = structuredClone(remembered) as SourceRecord[];
  const byPlace = new Map(all.map((source) => [realFolder(pathOf(source, indexFolder)), source]));
  const chosen = new Set(paths.length === 0 ? all : []);
  for (const { name, path, isNamed } of paths) {
    const place = realFolder(path);
    const stored = relative(indexFolder, place).split(sep).join('/');
    const hasMoved = (source: SourceRecord): boolean =>
      source.name === name &&
      !chosen.has(source) &&
      !existsSync(pathOf(source, indexFolder)) &&
      existsSync(path);
    let source = byPlace.get(place) ?? all.find(hasMoved);
    if (!source)
      all.push((source = { key: newKey(stored, all), name, path: stored, exclude: [], fields: {} }));
    source.path = stored;
    if (isNamed) source.name = name;
    byPlace.set(place, source);
    chosen.add(source);
  }
  for (const source of chosen) withOptions(source, options);
  return { all, chosen: [...chosen] };
}
