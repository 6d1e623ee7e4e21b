/** @import { Hit } from '../responses.js' */
import { revealPassage, showDetail, titleOf } from './detail.js';
import { byId, html } from './dom.js';
import { emphasised, shortened, snippet } from './text.js';

const list = byId('results');

/** @type {Hit[]} */
export let hits = [];
let pattern = /(?!)/g;
let selected = 0;

/** @param {Hit[]} found @param {RegExp} words @param {boolean} weak @param {number} first The one to select. */
export function showResults(found, words, weak, first = 0) {
  [hits, pattern] = [found, words];
  list.classList.toggle('weak', weak);
  list.replaceChildren(...hits.map((hit, rank) => html('li', {}, card(hit, rank, weak))));
  select(first);
}

/** @param {Hit} hit @param {number} rank @param {boolean} weak */
function card(hit, rank, weak) {
  const section = hit.passage.title !== hit.title && shortened(hit.passage.title, 100);
  const element = html(
    'button',
    { type: 'button', class: 'result' },
    html(
      'span',
      { class: 'title', dir: 'auto' },
      emphasised(titleOf(hit), pattern),
      section && html('span', { class: 'section' }, ' › ', emphasised(section, pattern)),
    ),
    html('span', { class: 'snippet', dir: 'auto' }, snippet(hit.passage.text, pattern)),
    html(
      'span',
      { class: 'facts' },
      html('span', { class: 'source' }, hit.id),
      weak && html('span', { class: 'badge' }, 'weak match'),
      html('span', { class: 'amount', title: 'Score' }, hit.score.toFixed(2)),
    ),
  );
  element.addEventListener('click', () => {
    if (rank !== selected) select(rank);
    openDetail();
  });
  return element;
}

/** @param {number} rank */
function select(rank) {
  selected = Math.max(0, Math.min(rank, hits.length - 1));
  const cards = [...list.querySelectorAll('button')];
  cards.forEach((element, i) => {
    element.setAttribute('aria-current', String(i === selected));
    element.tabIndex = i === selected ? 0 : -1;
  });
  if (selected === 0) byId('listing').scrollTop = 0;
  else cards[selected].scrollIntoView({ block: 'nearest' });
  showDetail(hits[selected], pattern);
}

/** @param {number} step */
export function moveSelection(step) {
  select(selected + step);
  if (list.contains(document.activeElement)) focusSelection();
}

export function focusSelection() {
  list.querySelectorAll('button')[selected]?.focus();
}

/** On a narrow screen the result takes the place of the list, and the browser's Back undoes that. */
export function openDetail() {
  if (hits.length === 0) return;
  byId('search-view').classList.add('reading');
  if (!list.checkVisibility() && history.state !== 'reading') history.pushState('reading', '');
  byId('detail-body').focus();
  revealPassage();
}

export function closeDetail() {
  byId('search-view').classList.remove('reading');
}

addEventListener('popstate', closeDetail);
