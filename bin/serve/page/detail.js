/** @import { Hit } from '../responses.js' */
import { getDocument, latestOnly } from './api.js';
import { documentView } from './document-view.js';
import { byId, failureNotice, html, radios } from './dom.js';
import { shortened } from './text.js';
import { whyView } from './why-view.js';

const body = byId('detail-body');
const tab = radios('tab');
const nextSignal = latestOnly();

/** @type {{ hit: Hit, pattern: RegExp } | undefined} */
let shown;

/** @param {Hit} hit */
export const titleOf = ({ title, id }) => shortened(title.trim() || id, 200);

/** @param {Hit | undefined} hit @param {RegExp} pattern */
export function showDetail(hit, pattern) {
  // The text of another document must not stay under this one's title while the right one loads.
  if (hit?.id !== shown?.hit.id) body.replaceChildren();
  shown = hit && { hit, pattern };
  byId('detail').hidden = !hit;
  byId('help').hidden = Boolean(hit);
  if (hit) {
    byId('detail-title').textContent = titleOf(hit);
    byId('detail-source').replaceChildren(source(hit));
  }
  void draw();
}

export function switchTab() {
  tab.set(tab.get() === 'why' ? 'document' : 'why');
  void draw();
}

/** Only a web address becomes a link. @param {Hit} hit */
function source({ id, metadata: { url } }) {
  if (typeof url !== 'string' || !/^https?:\/\//i.test(url)) return id;
  return html('a', { href: url, target: '_blank', rel: 'noreferrer' }, url);
}

async function draw() {
  const signal = nextSignal();
  if (!shown) return;
  const { hit, pattern } = shown;
  try {
    const view =
      tab.get() === 'why' ? whyView(hit) : documentView(await getDocument(hit.id, signal), hit, pattern);
    if (signal.aborted) return;
    body.replaceChildren(view);
    revealPassage();
  } catch (error) {
    if (!signal.aborted) body.replaceChildren(failureNotice(error));
  }
}

export function revealPassage() {
  body.scrollTop = 0;
  const mark = body.querySelector('mark')?.getBoundingClientRect();
  const frame = body.getBoundingClientRect();
  if (mark && mark.bottom > frame.bottom) body.scrollTop = mark.top - frame.top - frame.height / 5;
}

byId('tabs').addEventListener('change', draw);
