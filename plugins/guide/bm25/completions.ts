// Postings are found only by their whole term. So each document also lists its terms under their first
// two characters: the rest of each, as UTF-16 code units that end in 0.
import type { GuideIndex } from '../../../core/contracts/stages.js';
import { foldedWords, stemOf } from '../../text/terms.js';

const HEAD = 2;
const MAX_COMPLETIONS = 32;

/** What stemming takes off or changes. A word that is typed into one of these has gone past its stem. */
const ENDINGS =
  `s es ies ied eed y ed edly ing ings ingly ly ely ally ically fully lessly ously ively ently ably ibly
  ately ating ated ates ation ations ational ator ators ative atives ically ications icated icating icity ion ions
  ional ionally ioned ioning ioners ization izations izing ized izes izers ances ancy ancies ences ency encies encing
  enced ers ered ering ics icals ables ibles ability abilities ibility ibilities ants ements ments ents ented enting
  ental isms ity ities ality alities ivity ivities ous ousness ives iveness ful fulness ness nesses als`.split(
    /\s+/,
  );

/** No word has a `*` in it. */
function keyOf(term: string): string {
  return `${term.slice(0, HEAD)}*`;
}

/** Adds the lists that lead from a prefix to a document's terms. */
export function addTermLists(postings: Map<string, number[]>): void {
  for (const term of [...postings.keys()]) {
    if (term.length <= HEAD) continue;
    const key = keyOf(term);
    let list = postings.get(key);
    if (!list) postings.set(key, (list = []));
    for (let i = HEAD; i < term.length; i++) list.push(term.charCodeAt(i));
    list.push(0);
  }
}

/** The query's last word, if it may go on. */
export function unfinishedWord(query: string): string | undefined {
  const word = /[\p{L}\p{N}\p{M}]$/u.test(query.slice(-2)) ? foldedWords(query).at(-1) : undefined;
  return word !== undefined && word.length >= HEAD ? word : undefined;
}

/** The stems of words that start with `prefix` and end in a known ending, as `run` for `runni`. */
function passedStems(prefix: string): string[] {
  const words = ENDINGS.flatMap((ending) =>
    [...ending].flatMap((_, typed) =>
      prefix.endsWith(ending.slice(0, typed)) ? prefix + ending.slice(typed) : [],
    ),
  );
  return words.map(stemOf).filter((stem) => !stem.startsWith(prefix));
}

/** The terms of words that start with `prefix`. Of many, those that most documents have. */
export function completionsOf(prefix: string, index: GuideIndex): Set<string> {
  const rest = Array.from({ length: prefix.length - HEAD }, (_, i) => prefix.charCodeAt(HEAD + i));
  const documents = new Map<string, number>();
  index.forEachPosting(keyOf(prefix), (_, list) => {
    for (let start = 0, end = 0; end < list.length; start = ++end) {
      while (list[end] !== 0) end++;
      if (!rest.every((unit, i) => list[start + i] === unit)) continue;
      let term = prefix;
      for (let i = start + rest.length; i < end; i++) term += String.fromCharCode(list[i]);
      documents.set(term, (documents.get(term) ?? 0) + 1);
    }
  });
  const common = [...documents]
    .sort(([a, inA], [b, inB]) => inB - inA || (a < b ? -1 : 1))
    .slice(0, MAX_COMPLETIONS);
  return new Set([prefix, stemOf(prefix), ...passedStems(prefix), ...common.map(([term]) => term)]);
}
