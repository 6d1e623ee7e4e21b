/// <reference lib="es2024.string" />
import type { Store, View } from '../../storage/index.js';
import type { Label } from '../contracts/documents.js';
import type { LabelResult } from '../contracts/engine.js';
import { checkLength } from '../corpus/normalise-document.js';
import { badInput, quoted } from '../corpus/problems.js';
import { PdmrError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { batches } from '../batches.js';
import { getOrAdd } from '../maps.js';
import type { CatalogEntry } from './catalog.js';
import type { Changes } from './changes.js';
import { readLabelRecord, readMetadata } from './documents.js';
import { type LabelRecord, LABELS } from './records.js';
import { UrlMap, urlOf } from './urls.js';
import { counted } from './wording.js';

const DOCUMENTS_PER_READ = 2_000;

function checked(label: Label, origin: string): Required<Label> {
  const { query, document, count = 1 } = label ?? {};
  if (typeof query !== 'string' || !query.trim())
    throw badInput(origin, 'the query must be a non-empty string.');
  if (typeof document !== 'string' || !document)
    throw badInput(origin, 'the document must be an id or a URL.');
  if (!Number.isFinite(count) || count <= 0) throw badInput(origin, 'the count must be a number above 0.');
  checkLength(query.length, LIMITS.queryCharacters, 'query', origin);
  return { query: query.trim().toWellFormed(), document, count };
}

export async function loadLabels(given: readonly (string | Label)[]): Promise<Required<Label>[]> {
  const labels: Required<Label>[] = [];
  for (const [i, item] of given.entries()) {
    if (typeof item !== 'string') {
      labels.push(checked(item, `label ${i + 1}`));
      continue;
    }
    const { readLabels } = await import('../corpus/labels.js');
    for (const label of await readLabels(item)) labels.push(checked(label, item));
  }
  return labels;
}

/** Labels to import, matched with the documents as they will be once `changes` are made. */
export class LabelImport {
  readonly result: LabelResult = { added: 0, unknown: 0 };
  /** The ids of the documents whose labels it changes. */
  readonly changed = new Set<string>();
  /** Labels of removed documents, which a replacement also forgets. */
  readonly orphans: string[] = [];
  /** Counts by id and query. */
  private readonly imported = new Map<string, Map<string, number>>();

  constructor(
    private readonly store: Store,
    private readonly changes: Changes,
    private readonly replaces: boolean,
  ) {}

  async match(labels: readonly Required<Label>[]): Promise<void> {
    if (labels.length === 0 && !this.replaces) return;
    const { catalog, incoming, removed } = this.changes;
    const replaced = new Map([...incoming.values()].map(({ entry, id }) => [entry, id]));
    const idAfter = (entry: CatalogEntry): string | undefined =>
      removed.has(entry) ? undefined : (replaced.get(entry) ?? entry.id);
    const byId = (name: string): string | undefined => {
      const entry = catalog.byId(name);
      return incoming.has(name) ? name : entry && idAfter(entry);
    };
    const urls = new UrlMap<string>();
    if (labels.some(({ document }) => byId(document) === undefined)) {
      for (const { url, id } of incoming.values()) urls.add(url, id);
      const staying = [...catalog].filter((entry) => !removed.has(entry) && !replaced.has(entry));
      await this.visit(staying, (view, entry) => urls.add(urlOf(readMetadata(view, entry)), entry.id));
    }
    for (const { query, document, count } of labels) {
      const id = byId(document) ?? urls.find(document);
      if (id === undefined) this.result.unknown++;
      else {
        const counts = getOrAdd(this.imported, id, () => new Map<string, number>());
        counts.set(query, (counts.get(query) ?? 0) + count);
      }
    }
    if (labels.length > 0 && this.imported.size === 0) {
      const problem = `Of ${counted(labels.length, 'label')}, none names a known document (the first names ${quoted(labels[0].document)})`;
      throw new PdmrError('BAD_INPUT', `${problem}. Use the ids or URLs of indexed documents.`);
    }
    await this.compare(idAfter);
  }

  /**
   * A document's labels after the import, with those left under its id and those of its former id.
   * A known pair keeps the larger count, so importing a log twice changes nothing.
   */
  labelsOf(view: View | undefined, id: string, entry: CatalogEntry | undefined): LabelRecord {
    const counts = new Map(this.imported.get(id));
    for (const [query, count] of view && !this.replaces ? this.stored(view, id, entry) : []) {
      counts.set(query, Math.max(count, counts.get(query) ?? 0));
    }
    return [...counts].sort(([a], [b]) => (a < b ? -1 : 1));
  }

  private stored(view: View, id: string, entry: CatalogEntry | undefined): LabelRecord {
    const own = entry ? readLabelRecord(view, entry) : [];
    return entry?.id === id ? own : [...own, ...(view.get(LABELS, id) ?? [])];
  }

  private async compare(idAfter: (entry: CatalogEntry) => string | undefined): Promise<void> {
    const { catalog, incoming } = this.changes;
    const ids = new Set(this.imported.keys());
    for (const counts of this.imported.values()) this.result.added += counts.size;
    if (!this.store.exists()) return;
    for (const entry of this.replaces ? catalog : []) {
      const id = idAfter(entry);
      if (id !== undefined && entry.labels > 0) ids.add(id);
    }
    await this.visit(ids, (view, id) => {
      const entry = incoming.get(id)?.entry ?? catalog.byId(id);
      const before = this.stored(view, id, entry);
      if (JSON.stringify(before) !== JSON.stringify(this.labelsOf(view, id, entry))) this.changed.add(id);
      for (const query of this.replaces ? [] : new Map(before).keys()) {
        if (this.imported.get(id)?.has(query)) this.result.added--;
      }
    });
    if (!this.replaces) return;
    await this.store.read(async (view) => {
      for await (const [id] of view.scan(LABELS)) {
        const entry = catalog.byId(id);
        if (!entry || idAfter(entry) === undefined) this.orphans.push(id);
      }
    });
  }

  private async visit<T>(items: Iterable<T>, visit: (view: View, item: T) => void): Promise<void> {
    for (const batch of batches(items, DOCUMENTS_PER_READ)) {
      await this.store.read((view) => batch.forEach((item) => visit(view, item)));
    }
  }
}
