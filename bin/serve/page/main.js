import { getStatus } from './api.js';
import { byId, failureNotice } from './dom.js';
import { indexView } from './index-view.js';
import { startSearch } from './search-view.js';

const REFRESH_MS = 5000;
const overview = byId('index-view');
let drawn = '';

async function refreshIndex() {
  if (overview.hidden || document.hidden || document.querySelector('dialog[open]')) return;
  try {
    const status = await getStatus();
    const width = Math.max(260, Math.min(overview.clientWidth, 1000) - 80);
    // Drawing the same again would drop a selection.
    const state = JSON.stringify([status, width]);
    if (state !== drawn) overview.replaceChildren(indexView(status, width));
    drawn = state;
  } catch (error) {
    overview.replaceChildren(failureNotice(error));
    drawn = '';
  }
}

function showView() {
  const current = location.hash === '#index' ? 'index' : 'search';
  for (const view of ['search', 'index']) {
    byId(`${view}-view`).hidden = view !== current;
    byId(`to-${view}`).ariaCurrent = view === current ? 'page' : null;
  }
  void refreshIndex();
}

addEventListener('hashchange', showView);
setInterval(refreshIndex, REFRESH_MS);
showView();
startSearch();
