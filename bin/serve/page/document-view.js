/** @import { DocumentView, Hit } from '../responses.js' */
import { button, html } from './dom.js';
import { cutPoint, emphasised } from './text.js';

/** How much text is drawn at a time on each side of the passage. A document may have millions of characters. */
const REACH = 20_000;
/** Markdown's headings, fenced code and tables, which need another typeface to be readable. */
const BLOCK = /(^#{1,6} )(.*)|^```.*\n(?:(?!```).*\n)*(?:```)?|^\|.*(?:\n\|.*)*/gm;

/** Every character stays as it is, so the marked text is exactly the passage. @param {string} text @param {(text: string) => (Node | string)[]} inline */
function typeset(text, inline = (plain) => [plain]) {
  /** @type {(Node | string)[][]} */
  const parts = [];
  let at = 0;
  for (const match of text.matchAll(BLOCK)) {
    const [block, hashes, heading] = match;
    const element = hashes
      ? html('strong', { class: 'heading' }, html('span', { class: 'hashes' }, hashes), inline(heading))
      : html('code', {}, inline(block));
    parts.push(inline(text.slice(at, match.index)), [element]);
    at = match.index + block.length;
  }
  return [...parts, inline(text.slice(at))].flat();
}

/** The text on one side of the passage, with a button that draws more of it. @param {string} text @param {number} edge @param {1 | -1} direction */
function surroundings(text, edge, direction) {
  const side = html('span');
  const more = button(direction < 0 ? 'Show earlier text' : 'Show more text', extend, { class: 'extend' });
  function extend() {
    const next = cutPoint(text, edge + direction * REACH);
    const part = html('span', {}, typeset(text.slice(Math.min(edge, next), Math.max(edge, next))));
    side[direction < 0 ? 'prepend' : 'append'](part);
    edge = next;
    if (edge === (direction < 0 ? 0 : text.length)) more.remove();
  }
  const wrapper = html('span', {}, direction < 0 ? [more, side] : [side, more]);
  extend();
  return wrapper;
}

/** The document with the hit's passage marked. @param {DocumentView} document @param {Hit} hit @param {RegExp} pattern */
export function documentView({ text }, { passage }, pattern) {
  /** @param {string} marked */
  const mark = (marked) =>
    html(
      'mark',
      {},
      typeset(marked, (plain) => emphasised(plain, pattern)),
    );
  const { start, end } = passage;
  if (start === null || end === null) {
    return html(
      'article',
      { dir: 'auto' },
      html('p', { class: 'muted' }, 'This passage has no place of its own in the text.'),
      html('p', {}, mark(passage.text)),
      surroundings(text, 0, 1),
    );
  }
  const parts = [surroundings(text, start, -1), mark(text.slice(start, end)), surroundings(text, end, 1)];
  return html('article', { dir: 'auto' }, parts);
}
