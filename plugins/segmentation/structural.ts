import type { Document, Passage } from '../../core/contracts/documents.js';
import type { Plugin } from '../../core/contracts/plugin.js';
import { builtIn } from '../built-in.js';
import { leadingText } from '../text/words.js';
import { splitUnits, type Unit } from './units.js';

interface Sizes {
  minWords: number;
  maxWords: number;
}

export const TITLE_WORDS = 8;

function wordsIn(units: Unit[]): number {
  return units.reduce((sum, { words }) => sum + words, 0);
}

/** Cuts at headings, except that a section too short to stand alone runs on into the next. */
function* sections(units: Iterable<Unit>, minWords: number): Generator<Unit[]> {
  let section: Unit[] = [];
  let bodyWords = 0;
  for (const unit of units) {
    if (unit.isHeading && bodyWords >= minWords) {
      yield section;
      section = [];
      bodyWords = 0;
    }
    section.push(unit);
    if (!unit.isHeading) bodyWords += unit.words;
  }
  if (section.length > 0) yield section;
}

/** Cuts a section into runs of about equal length, so that no stub is left at its end. */
function* evenRuns(section: Unit[], { minWords, maxWords }: Sizes): Generator<Unit[]> {
  let wordsLeft = wordsIn(section);
  for (let first = 0; first < section.length;) {
    const target = Math.max(minWords, wordsLeft / Math.ceil(wordsLeft / maxWords));
    let words = section[first].words;
    let next = first + 1;
    for (; next < section.length; next++) {
      const more = section[next].words;
      if (words + more > maxWords || (words >= minWords && words + more / 2 > target)) break;
      words += more;
    }
    yield section.slice(first, next);
    wordsLeft -= words;
    first = next;
  }
}

function toPassage(document: Document, run: Unit[]): Passage {
  const firstBody = run.findIndex(({ isHeading }) => !isHeading);
  const { heading } = run[Math.max(firstBody - 1, 0)];
  // Headings stay in the text unless a title holds them.
  const inTitles =
    firstBody > 0 && run.slice(0, firstBody - 1).every((unit) => unit.heading === document.title);
  const { start } = run[inTitles ? firstBody : 0];
  const { end } = run[run.length - 1];
  const text = document.text.slice(start, end);
  return { title: heading || leadingText(text, TITLE_WORDS), text, start, end };
}

/** The one passage of a document that has no text. */
export function blankPassage(document: Document): Passage {
  return { title: leadingText(document.title, TITLE_WORDS), text: '', start: 0, end: 0 };
}

export function segmentByStructure(document: Document, sizes: Sizes): Passage[] {
  const { minWords, maxWords } = sizes;
  const runs: Unit[][] = [];
  for (const section of sections(splitUnits(document.text, maxWords - minWords), minWords)) {
    for (const run of evenRuns(section, sizes)) {
      const previous = runs.at(-1);
      const words = wordsIn(run);
      if (previous && words < minWords && wordsIn(previous) + words <= maxWords) previous.push(...run);
      else runs.push(run);
    }
  }
  if (runs.length === 0) return [blankPassage(document)];
  return runs.map((run) => toPassage(document, run));
}

export function structural(): Plugin<Sizes> {
  return builtIn<Sizes>({
    name: 'structural',
    kind: 'segmentation',
    outputVersion: 1,
    description: 'Cuts at Markdown headings, then packs sentences into passages.',
    options: {
      minWords: { description: 'A shorter section joins its neighbour.', default: 40, integer: true, min: 1 },
      maxWords: { description: 'The longest passage.', default: 160, integer: true, min: 2, max: 10_000 },
    },
    apply(hooks, sizes, context) {
      if (sizes.minWords >= sizes.maxWords) {
        throw context.inputError(
          'Structural segmentation needs "minWords" below "maxWords". Change one of them.',
        );
      }
      hooks.segmentation.tap('structural', (document) => segmentByStructure(document, sizes));
    },
  });
}
