/** @import { Hit } from '../responses.js' */
import { button, byId, html, inputById } from './dom.js';
import { shortened } from './text.js';

const MAX_SUGGESTIONS = 6;

/** The active filters, each as KEY=VALUE, and the chips that change them. */
export class Filters {
  /** @type {Set<string>} */
  active = new Set();

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    byId('filter-form').addEventListener('submit', (event) => {
      event.preventDefault();
      this.active.add(inputById('filter').value.trim());
      inputById('filter').value = '';
      onChange();
    });
  }

  toJSON() {
    /** @type {Map<string, string[]>} */
    const values = new Map();
    for (const filter of this.active) {
      const [key, ...rest] = filter.split('=');
      values.set(key, [...(values.get(key) ?? []), rest.join('=')]);
    }
    return Object.fromEntries(values);
  }

  /** Draws the active filters, and those that would narrow these hits. @param {Hit[]} hits */
  draw(hits) {
    const counts = countValues(hits);
    const suggested = [...counts]
      .filter(([filter, count]) => count > 1 && count < hits.length && !this.active.has(filter))
      .sort(([, a], [, b]) => b - a)
      .slice(0, MAX_SUGGESTIONS)
      .map(([filter]) => filter)
      .sort();
    byId('chips').replaceChildren(...[...this.active, ...suggested].map((filter) => this.chip(filter)));
    byId('filter-keys').replaceChildren(
      ...[...counts.keys()].slice(0, 100).map((value) => html('option', { value })),
    );
  }

  /** @param {string} filter */
  chip(filter) {
    const toggle = () => {
      if (!this.active.delete(filter)) this.active.add(filter);
      // The chips are about to be replaced, which would drop the focus.
      byId('chips').focus();
      this.onChange();
    };
    const attributes = { class: 'chip', title: filter, 'aria-pressed': String(this.active.has(filter)) };
    const folder = /^path=(?:.*\/)?([^/*]+\/)\*\*$/.exec(filter)?.[1];
    return button(shortened(folder ?? filter.replace('=', ': '), 40), toggle, attributes);
  }
}

/** How many hits each filter would keep. @param {Hit[]} hits */
function countValues(hits) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { metadata } of hits) {
    for (const filter of new Set(Object.entries(metadata).flatMap(filtersFor))) {
      counts.set(filter, (counts.get(filter) ?? 0) + 1);
    }
  }
  return counts;
}

/** @param {[string, unknown]} entry */
function filtersFor([key, value]) {
  if (key === 'path' && typeof value === 'string') {
    const folders = value
      .replace(/[\\*?!+@()[\]{}]/g, '\\$&')
      .split('/')
      .slice(0, -1);
    return folders.map((_, depth) => `path=${folders.slice(0, depth + 1).join('/')}/**`);
  }
  if (['line', 'url', 'id'].includes(key) || key.includes('=')) return [];
  return [value]
    .flat()
    .flatMap((one) => (typeof one === 'object' || String(one).length > 60 ? [] : `${key}=${one}`));
}
