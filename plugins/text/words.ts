/** The inside of a character class: scripts written without spaces between words. */
export const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => String.raw`\p{sc=${script}}`)
  .join('')
  .concat('ー');

/** Two characters pass for a word where there are no spaces, and no word is longer than 60. */
const WORD = new RegExp(String.raw`(?:[${UNSPACED}][\p{M}\p{P}]{0,3}){1,2}|[^\s${UNSPACED}]{1,60}`, 'gu');
const GAP_IN_UNSPACED = new RegExp(String.raw`(?<=[${UNSPACED}。、，]) (?=[${UNSPACED}])`, 'gu');

export function splitWords(text: string): string[] {
  return text.match(WORD) ?? [];
}

export function matchWords(text: string): IterableIterator<RegExpExecArray> {
  return text.matchAll(WORD);
}

export function joinWords(words: readonly string[]): string {
  return words.join(' ').replace(GAP_IN_UNSPACED, '');
}

export function firstWords(text: string, count: number): string[] {
  return splitWords(text.trimStart().slice(0, count * 64)).slice(0, count);
}

/** The start of the text as it stands, up to `count` words and within one line. */
export function leadingText(text: string, count: number): string {
  const [line] = text
    .trimStart()
    .slice(0, count * 64)
    .split('\n', 1);
  const last = [...matchWords(line)].slice(0, count).at(-1);
  return last ? line.slice(0, last.index + last[0].length) : '';
}
