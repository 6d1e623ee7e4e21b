import { stem } from 'porter2';
import { UNSPACED } from './words.js';

/** Lucene's English list. */
const STOP_WORDS = new Set(
  `a an and are as at be but by for if in into is it no not of on or such that the their then there these they
  this to was will with`.split(/\s+/),
);

/** Pronouns, question words and auxiliaries: common in questions, and seldom what they are about. */
const MINOR_WORDS = new Set(
  `i me my we our you your he him his she her its them what which who whom whose when where why how am were been
  being have has had do does did can could would should may might must from about so than too very just any some
  please`.split(/\s+/),
);

const NON_ASCII = /\P{ASCII}/u;
/** A run that is too long for a word is cut, which bounds keys and keeps `Intl.Segmenter` off its slow path. */
const ASCII_WORD = /[a-z\d]{1,64}/g;
const CLITIC = /['’](?<=\p{sc=Latin}.)(?:s|t|d|m|re|ve|ll)(?![\p{L}\p{N}])/gu;
const CJK = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー`;
const ANY_WORD = new RegExp(
  String.raw`([${CJK}]{1,256})|([${UNSPACED}]{1,256})|(?:(?![${CJK}${UNSPACED}])[\p{L}\p{N}\p{M}]){1,64}`,
  'gu',
);
const LATIN_ACCENTS = /(?<=[a-z])\p{M}+/gu;
const MAX_CACHED_STEMS = 100_000;

const stems = new Map<string, string>();
let segmenter: Intl.Segmenter | undefined;

function segmentWords(run: string): string[] {
  segmenter ??= new Intl.Segmenter('en', { granularity: 'word' });
  return Array.from(segmenter.segment(run))
    .filter(({ isWordLike }) => isWordLike)
    .map(({ segment }) => segment);
}

/** The dictionary cuts a word differently by context, so character pairs stand in for words of two characters. */
function cjkWords(run: string): string[] {
  const characters = [...run];
  const pairs = characters.slice(1).map((character, i) => characters[i] + character);
  return segmentWords(run)
    .filter((word) => [...word].length !== 2)
    .concat(pairs);
}

/** Words without case, and with their accents. */
function lowerCaseWords(text: string): string[] {
  if (!NON_ASCII.test(text)) return text.toLowerCase().replace(CLITIC, '').match(ASCII_WORD) ?? [];
  // Going through upper case folds ß to ss.
  const lower = text.normalize('NFKD').toUpperCase().toLowerCase();
  const words: string[] = [];
  for (const [word, cjk, unspaced] of lower
    .replaceAll('ς', 'σ')
    .normalize('NFC')
    .replace(CLITIC, '')
    .matchAll(ANY_WORD)) {
    if (cjk) words.push(...cjkWords(cjk));
    else if (unspaced) words.push(...segmentWords(unspaced));
    else words.push(word);
  }
  return words;
}

export function withoutAccents(word: string): string {
  return NON_ASCII.test(word) ? word.normalize('NFD').replace(LATIN_ACCENTS, '').normalize('NFC') : word;
}

export function foldedWords(text: string): string[] {
  return lowerCaseWords(text).map(withoutAccents);
}

/** Words without case or English stop words. */
export function accentedWords(text: string): string[] {
  return lowerCaseWords(text).filter((word) => !STOP_WORDS.has(word));
}

/** The same without accents. */
export function contentWords(text: string): string[] {
  return accentedWords(text).map(withoutAccents);
}

export function stopWordShare(text: string): number {
  const words = lowerCaseWords(text);
  return words.filter((word) => STOP_WORDS.has(word)).length / words.length;
}

export function isMinorWord(word: string): boolean {
  return MINOR_WORDS.has(word);
}

export function stemOf(word: string): string {
  let stemmed = stems.get(word);
  if (stemmed === undefined) {
    if (stems.size >= MAX_CACHED_STEMS) stems.clear();
    // A slice would keep its whole document alive for as long as the cache holds it.
    const copy = structuredClone(word);
    stems.set(copy, (stemmed = NON_ASCII.test(copy) ? copy : stem(copy)));
  }
  return stemmed;
}

export interface TermCounts {
  counts: Map<string, number>;
  length: number;
}

export function countTerms(text: string): TermCounts {
  const words = contentWords(text);
  const counts = new Map<string, number>();
  for (const word of words) {
    const term = stemOf(word);
    counts.set(term, (counts.get(term) ?? 0) + 1);
  }
  return { counts, length: words.length };
}
