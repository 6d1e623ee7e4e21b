import { existsSync } from 'node:fs';
import { basename, join, posix, resolve } from 'node:path';
import type { IndexOptions } from '../contracts/engine.js';
import type { Report } from '../contracts/events.js';
import { quoted } from '../corpus/problems.js';
import { parseSource, readSource } from '../corpus/sources.js';
import { PdmrError } from '../errors.js';
import { getOrAdd } from '../maps.js';
import type { CatalogEntry } from './catalog.js';
import type { Changes } from './changes.js';
import { hashOf } from './hash.js';
import type { SourceRecord } from './records.js';
import { chooseSources, pathOf } from './source-list.js';
import { counted } from './wording.js';

interface Reading {
  source: SourceRecord;
  path: string;
  documents: number;
  /** Reasons by file. */
  skipped: Map<string, string>;
  failure?: PdmrError;
}

const PROGRESS_EVERY = 500;
const MOST_NOTICES = 20;

function duplicate(id: string, first: string, second: string, remedy: string): PdmrError {
  return new PdmrError('DUPLICATE_ID', `The id ${quoted(id)} is in both ${first} and ${second}. ${remedy}`);
}

/** The skipped file, or skipped folder above it, that a document came from. */
function skippedPlace({ skipped }: Reading, file: string): string | undefined {
  for (let place = file; ; place = place.slice(0, Math.max(0, place.lastIndexOf('/')))) {
    if (skipped.has(place)) return place;
    if (place === '') return undefined;
  }
}

function whyEmpty({ path, failure, skipped }: Reading): string {
  if (failure) return failure.message;
  const [first] = skipped;
  const example = first ? ` (${first[0] && `${first[0]}: `}${first[1]})` : '';
  return `${path} holds no documents${example}.`;
}

/** Reads sources once, and records in `changes` how they differ from the index. It writes nothing to the index. */
export class SourceScan {
  /** Where each id was read. */
  private readonly seen = new Map<string, string>();
  private readonly takenOver: { entry: CatalogEntry; origin: string }[] = [];

  constructor(
    private readonly changes: Changes,
    private readonly indexFolder: string,
    private readonly options: IndexOptions,
    private readonly report: Report,
  ) {}

  async run(paths: readonly string[]): Promise<void> {
    const { changes } = this;
    const named = paths.map((argument) => {
      const parsed = parseSource(argument);
      return { ...parsed, isNamed: parsed.path !== resolve(argument) };
    });
    const known = new Set(changes.sources.map(({ key }) => key));
    const { all, chosen } = chooseSources(changes.sources, named, this.options, this.indexFolder);
    const readings = new Map<string | null, Reading>();
    for (const source of chosen) readings.set(source.key, await this.read(source, known.has(source.key)));

    const kept = this.findRemovals(readings);
    this.checkOwners(all, readings);
    this.reportKept([...readings.values()], kept, known);
    this.reportSkipped([...readings.values()], kept);
    const isForgotten = ({ key }: SourceRecord): boolean => {
      const reading = readings.get(key);
      return reading?.documents === 0 && (!known.has(key) || Boolean(reading.failure && this.options.force));
    };
    changes.sources = all.filter((source) => !isForgotten(source));
    changes.findRenames();
  }

  private async read(source: SourceRecord, isKnown: boolean): Promise<Reading> {
    const { changes, indexFolder } = this;
    const path = pathOf(source, indexFolder);
    const reading: Reading = { source, path, documents: 0, skipped: new Map() };
    const idOf = (file: string): string =>
      file ? posix.join(source.name, file) : source.name || basename(path);
    const isUnchanged = (file: string, fileHash: string): boolean => {
      const entry = changes.catalog.byId(idOf(file));
      return entry?.source === source.key && entry.file === file && entry.fileHash === hashOf(fileHash);
    };
    try {
      const { signal } = this.options;
      for await (const item of readSource({ ...source, path }, { indexFolder, signal, isUnchanged })) {
        const { file } = item;
        if (item.kind === 'skipped') {
          reading.skipped.set(file, item.reason);
          changes.skipped.push({ path: idOf(file), reason: item.reason });
          continue;
        }
        if (item.kind === 'unchanged') {
          this.see(idOf(file), join(path, file), source);
          changes.unchanged++;
        } else {
          this.see(item.document.id, item.origin, source);
          const fileHash = item.fileHash ? hashOf(item.fileHash) : null;
          changes.offer(item.document, { source: source.key, file, fileHash });
        }
        reading.documents++;
      }
    } catch (error) {
      const isUnavailable = error instanceof PdmrError && error.code === 'SOURCE_UNAVAILABLE';
      if (!isUnavailable || !isKnown || reading.documents > 0) throw error;
      reading.failure = error;
    }
    return reading;
  }

  private see(id: string, origin: string, source: SourceRecord): void {
    const first = this.seen.get(id);
    if (first)
      throw duplicate(id, first, origin, 'Change one id, or give a folder another name with NAME=PATH.');
    this.seen.set(id, origin);
    const entry = this.changes.catalog.byId(id);
    if (entry && entry.source !== source.key) this.takenOver.push({ entry, origin });
    const done = this.seen.size;
    if (done % PROGRESS_EVERY === 0) this.report({ type: 'work', task: 'reading documents', done });
  }

  private isProtected(reading: Reading, { file }: CatalogEntry): boolean {
    return !this.options.force && (reading.documents === 0 || skippedPlace(reading, file) !== undefined);
  }

  /** Returns how many documents were kept although they were not found, by reading and by skipped place. */
  private findRemovals(readings: Map<string | null, Reading>): Map<Reading, Map<string, number>> {
    const kept = new Map<Reading, Map<string, number>>();
    for (const entry of this.changes.catalog) {
      const reading = readings.get(entry.source);
      if (!reading || this.seen.has(entry.id)) continue;
      if (!this.isProtected(reading, entry)) {
        this.changes.removed.add(entry);
        continue;
      }
      const place = reading.documents === 0 ? '' : skippedPlace(reading, entry.file)!;
      const counts = getOrAdd(kept, reading, () => new Map<string, number>());
      counts.set(place, (counts.get(place) ?? 0) + 1);
    }
    return kept;
  }

  /** An id may pass to another source only if its own has let go of it. */
  private checkOwners(sources: SourceRecord[], readings: Map<string | null, Reading>): void {
    const byKey = new Map(sources.map((source) => [source.key, source]));
    for (const { entry, origin } of this.takenOver) {
      if (entry.source === null) {
        throw duplicate(
          entry.id,
          'the documents added through the library',
          origin,
          'Remove one of the two.',
        );
      }
      const [owner, reading] = [byKey.get(entry.source), readings.get(entry.source)];
      if (!owner || (reading && !this.isProtected(reading, entry))) continue;
      const path = pathOf(owner, this.indexFolder);
      const isGone = reading !== undefined || !existsSync(path);
      if (isGone && this.options.force) continue;
      const remedy = isGone
        ? 'The first can no longer be read: add --force to replace its document.'
        : 'Change one id, or give a folder another name with NAME=PATH. If the document moved, index both paths at once.';
      throw duplicate(entry.id, path, origin, remedy);
    }
  }

  /** It is an error if no source gave a document, and otherwise a warning. */
  private reportKept(readings: Reading[], kept: Map<Reading, Map<string, number>>, known: Set<string>): void {
    const keeping = (count: number): string =>
      `Kept ${counted(count, 'document')} indexed from it; add --force to remove ${count === 1 ? 'it' : 'them'}.`;
    for (const reading of readings) {
      const counts = kept.get(reading) ?? new Map<string, number>();
      if (reading.documents > 0) {
        for (const [place, count] of counts) {
          this.warn(`${join(reading.path, place)}: ${reading.skipped.get(place)}. ${keeping(count)}`);
        }
        continue;
      }
      const isKnown = known.has(reading.source.key);
      if (isKnown && this.options.force) continue;
      const remedy = isKnown ? 'Add --force to go on without it.' : 'Name a folder or file that has some.';
      const message = `${whyEmpty(reading)} ${counts.size > 0 ? keeping(counts.get('')!) : remedy}`;
      const isHarmless = isKnown && counts.size === 0;
      if (this.seen.size > 0 || isHarmless) this.warn(message);
      else throw new PdmrError(reading.failure ? 'SOURCE_UNAVAILABLE' : 'EMPTY_CORPUS', message);
    }
  }

  /** Files of types that are never read come last, so that they do not crowd out the others. */
  private reportSkipped(readings: Reading[], kept: Map<Reading, Map<string, number>>): void {
    const lines = readings.flatMap((reading) =>
      [...reading.skipped]
        .filter(([file]) => !kept.get(reading)?.has(file))
        .map(([file, reason]) => ({
          text: `Skipped ${join(reading.path, file)}: ${reason}.`,
          isRoutine: / type$/.test(reason),
        })),
    );
    lines.sort((a, b) => Number(a.isRoutine) - Number(b.isRoutine));
    for (const { text } of lines.slice(0, MOST_NOTICES)) this.warn(text);
    const more = lines.length - MOST_NOTICES;
    if (more > 0) this.warn(`Skipped ${counted(more, 'more file')}. Add --json to list them all.`);
  }

  private warn(message: string): void {
    this.report({ type: 'notice', level: 'warning', message });
  }
}
