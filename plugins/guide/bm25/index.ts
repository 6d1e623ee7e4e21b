import type { Plugin } from '../../../core/contracts/plugin.js';
import type { GuideIndex, GuideQueryOptions, GuideScores } from '../../../core/contracts/stages.js';
import { builtIn } from '../../built-in.js';
import { analyserOf, type Analyser } from '../../text/languages.js';
import { accentedWords, isMinorWord, withoutAccents } from '../../text/terms.js';
import { weightOption } from '../options.js';
import { completionsOf, unfinishedWord } from './completions.js';
import { indexDocument, languagesIn } from './entries.js';
import { occurrencesOf, phraseOf, type Occurrences } from './occurrences.js';
import { recentWords, type RecentWords } from './recent-words.js';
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
  /** A query is too short to tell its language, so it is read in each one that the corpus has. */
  analyser: Promise<Analyser>;
  recent: RecentWords;
}

function tally(items: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

async function score(
  query: string,
  index: GuideIndex,
  { statistics, analyser, recent }: Prepared,
  options: GuideQueryOptions & Bm25Options,
): Promise<GuideScores> {
  const termsOf = await analyser;
  const scores = new Scores(statistics, options.useHeldBackLabels);
  const add = (occurrences: Occurrences, weight: number): void => {
    scores.addToDocuments(occurrences, weight);
    scores.addToPassages(occurrences, weight);
  };

  const words = accentedWords(query);
  const counts = tally(words);
  const found = new Map(
    [...counts.keys()].map((word) => [word, recent.get(word) ?? occurrencesOf(termsOf(word), index)]),
  );
  // A copy, since a slice would keep its whole query alive.
  for (const [word, occurrences] of found) recent.set(structuredClone(word), occurrences);
  const unfinished = options.prefix ? unfinishedWord(query) : undefined;
  if (unfinished !== undefined) {
    // A word that is whole as it stands keeps half its weight, so `car` ranks cars above carpets.
    const last = words.at(-1) ?? '';
    const isWhole = withoutAccents(last) === unfinished && found.get(last)!.documents.length > 0;
    if (isWhole) counts.set(last, counts.get(last)! - 0.5);
    const terms = [...termsOf(isWhole ? last : unfinished), ...completionsOf(unfinished, index)];
    add(occurrencesOf(terms, index), isWhole ? 0.5 : 1);
  }
  for (const [word, count] of counts)
    add(found.get(word)!, count * (isMinorWord(word) ? MINOR_WORD_WEIGHT : 1));

  const major = words.filter((word) => !isMinorWord(word));
  for (const [pair, count] of tally(major.slice(1).map((word, at) => `${major[at]} ${word}`))) {
    const [first, second] = pair.split(' ').map((word) => found.get(word)!);
    scores.addToPassages(phraseOf(first, second, index.size), count * options.phraseWeight);
  }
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
          const analyser = analyserOf(languagesIn(index));
          preparedByRows.set(rows, {
            statistics: gatherStatistics(rows, index.size),
            analyser,
            recent: recentWords(),
          });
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
