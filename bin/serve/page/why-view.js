/** @import { Explanation, Hit } from '../responses.js' */
import { bar, html } from './dom.js';

/** @typedef {NonNullable<Explanation['model']>} Model */

/** @param {number} value */
const fixed = (value) => (Math.abs(value) < 0.005 ? 0 : value).toFixed(2).replace('-', '−');

/** @param {number} probability */
const percent = (probability) => (probability < 0.001 ? '<0.1%' : `${(100 * probability).toFixed(1)}%`);

/** Each share starts where the one before ended, so the last ends at their sum. @param {Explanation} explanation */
function shares({ guides, model }) {
  const parts = [
    ...guides,
    ...(model ? [{ name: 'model', score: model.logProb, weight: model.weight }] : []),
  ];
  const sums = [0];
  for (const [i, { weight, score }] of parts.entries()) sums.push(sums[i] + weight * score);
  const [low, high] = [Math.min(...sums), Math.max(...sums)];
  const place = (/** @type {number} */ sum) => (sum - low) / (high - low || 1);
  /** @param {string} name @param {string} sum @param {number} from @param {number} to @param {string} kind */
  const row = (name, sum, from, to, kind) =>
    html(
      'tr',
      { class: kind },
      html('th', { scope: 'row' }, name),
      html('td', { class: 'product' }, sum),
      html('td', { class: 'track' }, bar(place(from), place(to))),
      html('td', { class: 'amount' }, fixed(to - from)),
    );
  const rows = parts.map(({ name, weight, score }, i) =>
    row(
      name,
      `${fixed(weight)} × ${fixed(score)}`,
      sums[i],
      sums[i + 1],
      i < guides.length ? 'guide' : 'model',
    ),
  );
  return html('table', { class: 'shares' }, rows, row('sum', '', 0, sums[parts.length], 'sum'));
}

/** @param {{ text: string, probability: number }} choice @param {string} kind */
function branch({ text, probability }, kind) {
  return html(
    'div',
    { class: `branch ${kind}` },
    html('span', { class: 'label' }, html('bdi', {}, text.trim() || (text ? '(space)' : '(end)'))),
    bar(0, probability),
    html('span', { class: 'amount' }, percent(probability)),
  );
}

/** @param {Model} model */
function trie({ path }) {
  const steps = path.map((step) =>
    html(
      'li',
      {},
      branch(step, 'taken'),
      html(
        'div',
        { class: 'others', role: 'group', 'aria-label': 'Not taken' },
        step.alternatives.map((other) => branch(other, 'other')),
      ),
    ),
  );
  return html('ol', { class: 'trie' }, steps);
}

/** @param {Model | undefined} model */
function pathSection(model) {
  const note = (/** @type {string} */ text) => html('p', { class: 'muted' }, text);
  if (!model) return [note('The model took no part in this ranking.')];
  if (model.path.length === 0) {
    return [note('The model has not learnt this document yet, so it borrows the score of similar results.')];
  }
  return [
    note('At each fork the model gives every branch a probability. Those not taken are in grey.'),
    trie(model),
  ];
}

/** @param {Hit} hit */
export function whyView({ explanation, passage }) {
  return html(
    'div',
    { class: 'why' },
    explanation && [
      html('h3', {}, 'Shares of the score'),
      html(
        'p',
        { class: 'muted' },
        "Each is a weight times a score. The model's score is a log-probability, so it is at most 0.",
      ),
      shares(explanation),
    ],
    html('h3', {}, 'Path through the identifier trie'),
    pathSection(explanation?.model),
    html('h3', {}, 'Identifier'),
    html('p', {}, html('code', { dir: 'auto' }, passage.identifier)),
  );
}
