import { html } from './dom.js';

const COMMON =
  /^(?:an?|and|are|as|at|be|by|can|do|does|for|how|i|if|in|is|it|my|of|on|or|that|the|to|was|what|when|with)$/;
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const MAX_WORDS = 32;
const SNIPPET = 220;
const SNIPPET_LEAD = 60;

const segmenter = new Intl.Segmenter('en', { granularity: 'word' });

/** Finds words like the query's. It only guides the eye, so a rough match will do. @param {string} query */
export function wordPattern(query) {
  const words = [...segmenter.segment(query.toLowerCase())]
    .filter(({ isWordLike, segment }) => isWordLike && !COMMON.test(segment))
    .filter(({ segment }) => !/^\p{sc=Hiragana}$/u.test(segment))
    .slice(0, MAX_WORDS)
    .map(({ segment }) => {
      const root = segment
        .replace(/(?<=.{4})(?:ing|ed|es|e|s|y)$/, '')
        .replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
      if (UNSPACED.test(segment)) return root;
      return String.raw`(?<![\p{L}\p{N}])${root}[\p{L}\p{M}]{0,20}`;
    });
  return new RegExp(words.join('|') || '(?!)', 'giu');
}

/** The text with the pattern's matches in bold. @param {string} text @param {RegExp} pattern */
export function emphasised(text, pattern) {
  /** @type {(Node | string)[]} */
  const parts = [];
  let at = 0;
  for (const match of text.matchAll(pattern)) {
    parts.push(text.slice(at, match.index), html('b', {}, match[0]));
    at = match.index + match[0].length;
  }
  return [...parts, text.slice(at)];
}

/** A place to cut the text just after `offset`: a space, or else between two characters. @param {string} text @param {number} offset */
export function cutPoint(text, offset) {
  if (offset <= 0) return 0;
  if (offset >= text.length) return text.length;
  const space = text.slice(offset, offset + 20).search(/\s/);
  return offset + (space >= 0 ? space : Number((text.codePointAt(offset - 1) ?? 0) > 0xffff));
}

/** A few lines of a passage, from near the first match. @param {string} passage @param {RegExp} pattern */
export function snippet(passage, pattern) {
  const text = passage
    .replace(/^#{1,6} .*\n/, '')
    .replace(/^#{1,6} (.*)/gm, '$1 ·')
    .replace(/\s+/g, ' ')
    .trim();
  const first = text.search(pattern);
  const start = first < 2 * SNIPPET_LEAD ? 0 : cutPoint(text, first - SNIPPET_LEAD);
  const end = cutPoint(text, start + SNIPPET);
  return emphasised(
    (start > 0 ? '…' : '') + text.slice(start, end) + (end < text.length ? ' …' : ''),
    pattern,
  );
}

/** @param {string} text @param {number} length */
export function shortened(text, length) {
  const end = cutPoint(text, length);
  return end < text.length ? `${text.slice(0, end)} …` : text;
}
