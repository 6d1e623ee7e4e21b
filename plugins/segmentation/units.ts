import { sentenceSpans } from '../text/sentences.js';
import { matchWords } from '../text/words.js';

/** A heading line, a sentence, or a piece of an overlong sentence. It has no white space at either end. */
export interface Unit {
  start: number;
  end: number;
  words: number;
  isHeading: boolean;
  /** The text of the latest heading up to and including this unit. */
  heading: string;
}

const FENCE_OR_HEADING = /^(?:[ \t]*(`{3,}|~{3,})| {0,3}#{1,6}[ \t])(.*)/gm;
const MAX_HEADING_CHARACTERS = 300;

function* headingLines(text: string): Generator<{ start: number; end: number; heading: string }> {
  let openFence: string | undefined;
  for (const { 0: line, 1: fence, 2: rest, index } of text.matchAll(FENCE_OR_HEADING)) {
    if (openFence) {
      if (fence?.startsWith(openFence) && !rest.trim()) openFence = undefined;
    } else if (fence) {
      const isInlineCode = fence[0] === '`' && rest.includes('`');
      if (!isInlineCode) openFence = fence;
    } else if (rest.length <= MAX_HEADING_CHARACTERS) {
      const heading = rest.replace(/\s#+\s*$/, '').trim();
      if (heading) yield { start: index, end: index + line.length, heading };
    }
  }
}

/** Cuts [start, end) into runs of at most `maxWords`. */
function* wordRuns(
  text: string,
  start: number,
  end: number,
  maxWords: number,
  heading: string,
): Generator<Unit> {
  let unit: Unit | undefined;
  for (const { 0: word, index } of matchWords(text.slice(start, end))) {
    unit ??= { start: start + index, end, words: 0, isHeading: false, heading };
    unit.end = start + index + word.length;
    if (++unit.words < maxWords) continue;
    yield unit;
    unit = undefined;
  }
  if (unit) yield unit;
}

/** The units of a text in order. Together they hold everything but white space. */
export function* splitUnits(text: string, maxWords: number): Generator<Unit> {
  let position = 0;
  let heading = '';
  function* sentencesUpTo(limit: number): Generator<Unit> {
    for (const [start, end] of sentenceSpans(text.slice(position, limit))) {
      yield* wordRuns(text, position + start, position + end, maxWords, heading);
    }
  }
  for (const line of headingLines(text)) {
    yield* sentencesUpTo(line.start);
    heading = line.heading;
    position = line.end;
    const runs = [...wordRuns(text, line.start, line.end, maxWords, heading)];
    yield* runs.map((run) => ({ ...run, isHeading: runs.length === 1 }));
  }
  yield* sentencesUpTo(text.length);
}
