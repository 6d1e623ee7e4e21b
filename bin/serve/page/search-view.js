import { getStatus, latestOnly, search } from './api.js';
import { switchTab } from './detail.js';
import { byId, counted, failureNotice, html, inputById, radios } from './dom.js';
import { Filters } from './filters.js';
import { closeDetail, focusSelection, hits, moveSelection, openDetail, showResults } from './results.js';
import { wordPattern } from './text.js';

const PAGE = 10;
const TYPING_PAUSE_MS = 60;

const box = inputById('query');
const rerank = inputById('rerank');
const ranking = radios('ranking');
const filters = new Filters(() => void run());
const nextSignal = latestOnly();
let typing = 0;

function readAddress() {
  const parameters = new URLSearchParams(location.search);
  box.value = parameters.get('q') ?? '';
  rerank.checked = parameters.has('rerank');
  ranking.set(parameters.get('ranking') ?? '');
  filters.active = new Set(parameters.getAll('filter'));
}

function writeAddress() {
  const pairs = [
    ['q', box.value.slice(0, 500)],
    ['ranking', ranking.get()],
    ['rerank', rerank.checked ? 'true' : ''],
    ...[...filters.active].map((filter) => ['filter', filter]),
  ];
  const address = new URL(location.href);
  address.search = String(new URLSearchParams(pairs.filter(([, value]) => value)));
  history.replaceState(history.state, '', address);
}

/** Searches, and with an offset adds to the results that are there. */
async function run(offset = 0) {
  clearTimeout(typing);
  const signal = nextSignal();
  const query = box.value;
  const pattern = wordPattern(query);
  /** @param {Node | string} summary @param {typeof hits} found */
  const show = (summary, found = [], weak = false, more = false) => {
    if (signal.aborted) return;
    byId('summary').replaceChildren(summary);
    byId('listing').ariaBusy = 'false';
    byId('more').hidden = !more;
    filters.draw(found);
    showResults(found, pattern, weak, offset);
    writeAddress();
  };

  byId('listing').ariaBusy = 'true';
  try {
    if (!query.trim()) return show(`${counted((await getStatus()).documents, 'document')} to search.`);
    const options = { filter: filters, ranking: ranking.get() || undefined, rerank: rerank.checked };
    const request = { query, k: PAGE, offset, prefix: true, explain: true, ...options };
    const { results, weak, ms } = await search(request, signal);
    const earlier = hits.slice(0, offset);
    const found = [...earlier, ...results.filter(({ id }) => !earlier.some((hit) => hit.id === id))];
    show(summaryOf(found.length, weak, ms), found, weak, results.length === PAGE);
  } catch (error) {
    show(failureNotice(error));
  }
}

/** @param {number} found @param {boolean} weak @param {number} ms */
function summaryOf(found, weak, ms) {
  if (found > 0 && !weak) return `${counted(found, 'result')} in ${Math.max(1, Math.round(ms))} ms`;
  const nothing =
    filters.active.size > 0 ? 'No document matches with these filters.' : 'No document matches.';
  return html(
    'span',
    { class: 'notice' },
    found > 0 ? 'Nothing matches well. These are the closest documents.' : nothing,
  );
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (!(target instanceof Element) || target.closest('dialog')) return;
  const isTyping = target.matches('#query, #filter');
  const isListing = target === box || target === document.body || target.matches('.result');

  if ((key === '/' || key === 'Escape') && !isTyping) {
    if (byId('search-view').hidden) location.hash = 'search';
    byId('search-view').hidden = false;
    closeDetail();
    box.focus();
    box.select();
  } else if (byId('search-view').hidden) return;
  else if (isListing && (key === 'ArrowDown' || key === 'ArrowUp'))
    moveSelection(key === 'ArrowDown' ? 1 : -1);
  else if (key.toLowerCase() === 'w' && !isTyping) switchTab();
  else return;
  event.preventDefault();
}

export function startSearch() {
  box.addEventListener('input', () => {
    clearTimeout(typing);
    byId('listing').ariaBusy = 'true';
    nextSignal();
    typing = setTimeout(run, TYPING_PAUSE_MS);
  });
  byId('search-form').addEventListener('submit', async (event) => {
    event.preventDefault();
    if (byId('listing').ariaBusy === 'true' || hits.length === 0) await run();
    // On a phone this key means "search", so it only puts the keyboard away.
    if (matchMedia('(pointer: coarse)').matches) box.blur();
    else openDetail();
  });
  for (const control of [byId('ranking'), rerank]) control.addEventListener('change', () => run());
  byId('more').addEventListener('click', () => run(hits.length).then(focusSelection));
  byId('back').addEventListener('click', () => {
    if (history.state === 'reading') history.back();
    closeDetail();
    focusSelection();
  });
  document.addEventListener('keydown', onKey);
  readAddress();
  void run();
}
