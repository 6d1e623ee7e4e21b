import { stemOf, stopWordShare, withoutAccents } from './terms.js';

type Stemmer = (word: string) => string;

/** The terms that stand for a lower-case word. */
export type Analyser = (word: string) => string[];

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

/** Of English and the languages with a stemmer, the one that a text is most like. */
export async function languageOf(text: string): Promise<string> {
  const sample = text.slice(0, SAMPLE_CHARACTERS);
  if (sample.length < FEWEST_CHARACTERS) return ENGLISH;
  if (stopWordShare(sample) >= ENGLISH_STOP_SHARE) return ENGLISH;
  const { franc } = await import('franc');
  const language = franc(sample, { only: [ENGLISH, ...Object.keys(STEMMERS)] });
  return language in STEMMERS ? language : ENGLISH;
}

/** The Bulgarian stemmer throws wherever it would change a letter. Such a word is still found as it is spelt. */
function stemIfAble(stemmer: Stemmer, word: string): string {
  try {
    return stemmer(word);
  } catch {
    return word;
  }
}

/**
 * A word's English stem, and its stem in each of these languages. The English one is always there, since terse
 * English can pass for another language, and since it keeps a word findable by its first letters and without accents.
 */
export async function analyserOf(languages: readonly string[]): Promise<Analyser> {
  const others = await Promise.all(
    languages
      .filter((language) => language in STEMMERS)
      .map((language) => import(`@orama/stemmers/${STEMMERS[language]}`) as Promise<{ stemmer: Stemmer }>),
  );
  return (word) => {
    const terms = [stemOf(withoutAccents(word))];
    for (const { stemmer } of others) {
      const term = withoutAccents(stemIfAble(stemmer, word));
      if (term !== '' && !terms.includes(term)) terms.push(term);
    }
    return terms;
  };
}
