// A row holds the length of each field, then of each passage, as little-endian uint32.
// A posting holds a term's count in each field, then a (slot, position) pair for each time that it occurs
// in the title or a passage. The title is slot 0, and passages follow.
import type { GuideDocument, GuideEntry, GuideIndex } from '../../../core/contracts/stages.js';
import { analyserOf, ENGLISH, languageOf } from '../../text/languages.js';
import { headingOf } from '../../text/passages.js';
import { accentedWords, isMinorWord } from '../../text/terms.js';
import { addTermLists } from './completions.js';

export const TITLE = 0;
export const TEXT = 1;
export const LABELS = 2;
export const HELD_BACK = 3;
export const FIELDS = 4;

/** Lists the documents that are not English, each with its language's code. No word has a space in it. */
const LANGUAGE_KEY = ' language';

export async function indexDocument({ title, text, labels, passages }: GuideDocument): Promise<GuideEntry> {
  const language = await languageOf(text);
  const termsOf = await analyserOf([language]);
  const queries = (heldBack: boolean): string =>
    labels.flatMap((label) => (label.heldBack === heldBack ? [label.query] : [])).join('\n');
  const texts = [title, text, queries(false), queries(true)].concat(
    passages.map((passage) => `${headingOf(passage)} ${passage.text}`),
  );
  const row = new DataView(new ArrayBuffer(4 * texts.length));
  const postings = new Map<string, number[]>();
  const byWord = new Map<string, number[][]>();
  const postingOf = (term: string): number[] => {
    if (!postings.has(term)) postings.set(term, [0, 0, 0, 0]);
    return postings.get(term)!;
  };
  texts.forEach((content, part) => {
    const words = accentedWords(content);
    row.setUint32(4 * part, words.length, true);
    let position = 0;
    for (const word of words) {
      if (!byWord.has(word)) byWord.set(word, termsOf(word).map(postingOf));
      for (const values of byWord.get(word)!) {
        if (part < FIELDS) values[part]++;
        if (part === TITLE || part >= FIELDS) values.push(Math.max(0, part - FIELDS + 1), position);
      }
      // So that "renew your licence" holds the phrase of "renew my licence".
      if (!isMinorWord(word)) position++;
    }
  });
  addTermLists(postings);
  if (language !== ENGLISH) postings.set(LANGUAGE_KEY, [...Buffer.from(language)]);
  return { row: new Uint8Array(row.buffer), postings };
}

export function languagesIn(index: GuideIndex): string[] {
  const languages = new Set<string>();
  index.forEachPosting(LANGUAGE_KEY, (_, code) => languages.add(String.fromCharCode(...Array.from(code))));
  return [...languages];
}
