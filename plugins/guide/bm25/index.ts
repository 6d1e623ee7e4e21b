import type { Plugin } from '../../../core/contracts/plugin.js';
import type { GuideIndex, GuideQueryOptions, GuideScores } from '../../../core/contracts/stages.js';
import { builtIn } from '../../built-in.js';
import { stemmerOf, type Stemmer } from '../../text/languages.js';
import { contentWords, isMinorWord } from '../../text/terms.js';
import { weightOption } from '../options.js';
import { completionsOf, unfinishedWord } from './completions.js';
import { indexDocument, languagesIn } from './entries.js';
import { occurrencesOf, phraseOf, type Occurrences } from './occurrences.js';
import { Scores } from './scores.js';
import { gatherStatistics, type Statistics } from './statistics.js';

const MINOR_WORD_WEIGHT = 0.25;

interface Bm25Options {
  weight: number;
  phraseWeight: number;
}

/** What holds for every query of one commit. */
interface Prepared {
  statistics: Statistics;
  stemmers: Promise<Stemmer[]>;
}

async function score(
  query: string,
  index: GuideIndex,
  { statistics, stemmers }: Prepared,
  options: GuideQueryOptions & Bm25Options,
): Promise<GuideScores> {
  const stems = await stemmers;
  // A query is too short to tell its language, so it is read in each one that the corpus has.
  const termsOf = (word: string): string[] => stems.map((stem) => stem(word));
  const scores = new Scores(statistics, options.useHeldBackLabels);
  const add = (occurrences: Occurrences, weight: number): void => {
    scores.addToDocuments(occurrences, weight);
    scores.addToPassages(occurrences, weight);
  };

  const words = contentWords(query);
  const unfinished = options.prefix ? unfinishedWord(query) : undefined;
  let previous: Occurrences | undefined;
  let completedShare = 1;
  for (const [at, word] of words.entries()) {
    const found = occurrencesOf(termsOf(word), index);
    // A word that is whole as it stands keeps half its weight, so `car` ranks cars above carpets.
    const isHalved = word === unfinished && at === words.length - 1 && found.size > 0;
    if (isHalved) completedShare = 0.5;
    add(found, (isMinorWord(word) ? MINOR_WORD_WEIGHT : 1) * (isHalved ? 0.5 : 1));
    if (isMinorWord(word)) continue;
    if (previous) scores.addToPassages(phraseOf(previous, found), options.phraseWeight);
    previous = found;
  }
  if (unfinished !== undefined)
    add(occurrencesOf([...termsOf(unfinished), ...completionsOf(unfinished, index)], index), completedShare);
  return scores.finish();
}

export function bm25(): Plugin<Bm25Options> {
  return builtIn<Bm25Options>({
    name: 'bm25',
    kind: 'guide',
    outputVersion: 2,
    description: "The mean of a document's BM25 score, labelled queries included, and its best passage's.",
    options: {
      weight: weightOption(1),
      phraseWeight: {
        description:
          'What two neighbouring words of the query count for where a passage has them side by side.',
        default: 0.8,
        min: 0,
        affectsOutput: false,
      },
    },
    apply(hooks, own) {
      const preparedByRows = new WeakMap<object, Prepared>();
      const prepare = (index: GuideIndex): Prepared => {
        const rows = index.rows();
        if (!preparedByRows.has(rows)) {
          const stemmers = Promise.all(languagesIn(index).map(stemmerOf));
          preparedByRows.set(rows, { statistics: gatherStatistics(rows, index.size), stemmers });
        }
        return preparedByRows.get(rows)!;
      };
      hooks.guide.tap('bm25', () => ({
        weight: own.weight,
        // Scores grow with the corpus, so any word in common counts as a match.
        weakBelow: 1e-9,
        usesLabels: true,
        index: (documents) => Promise.all(documents.map(indexDocument)),
        score: async (query, index, options) => score(query, index, prepare(index), { ...own, ...options }),
      }));
    },
  });
}
