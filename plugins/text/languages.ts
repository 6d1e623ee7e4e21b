import { contentWords, foldedWords, stemOf } from './terms.js';

export type Stemmer = (word: string) => string;

/** The Snowball stemmers, by ISO 639-3 code. */
const STEMMERS: Record<string, string> = {
  arb: 'arabic',
  bul: 'bulgarian',
  dan: 'danish',
  deu: 'german',
  ell: 'greek',
  fin: 'finnish',
  fra: 'french',
  hin: 'indian',
  hun: 'hungarian',
  hye: 'armenian',
  ind: 'indonesian',
  ita: 'italian',
  lit: 'lithuanian',
  nld: 'dutch',
  nob: 'norwegian',
  npi: 'nepali',
  por: 'portuguese',
  ron: 'romanian',
  rus: 'russian',
  spa: 'spanish',
  srp: 'serbian',
  swe: 'swedish',
  tam: 'tamil',
  tur: 'turkish',
  ukr: 'ukrainian',
};

export const ENGLISH = 'eng';

const SAMPLE_CHARACTERS = 1000;
/** A shorter text is too often mistaken for another language. */
const FEWEST_CHARACTERS = 60;
/** English prose has about twice this share of English stop words, and other languages under half. */
const ENGLISH_STOP_SHARE = 0.15;

/** The language to stem a text in. English stands in for any that is in doubt or has no stemmer. */
export async function languageOf(text: string): Promise<string> {
  const sample = text.slice(0, SAMPLE_CHARACTERS);
  if (sample.length < FEWEST_CHARACTERS) return ENGLISH;
  if (1 - contentWords(sample).length / foldedWords(sample).length >= ENGLISH_STOP_SHARE) return ENGLISH;
  const { franc } = await import('franc');
  const language = franc(sample, { only: [ENGLISH, ...Object.keys(STEMMERS)] });
  return language in STEMMERS ? language : ENGLISH;
}

export async function stemmerOf(language: string): Promise<Stemmer> {
  if (language === ENGLISH) return stemOf;
  const { stemmer } = (await import(`@orama/stemmers/${STEMMERS[language]}`)) as { stemmer: Stemmer };
  return (word) => stemmer(word) || word;
}
