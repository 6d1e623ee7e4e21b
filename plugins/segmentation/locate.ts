import { sentenceSpans } from '../text/sentences.js';
import { contentWords } from '../text/terms.js';

type Span = [start: number, end: number];

const LETTER = /[\p{L}\p{N}]/gu;
const CLOSING_PUNCTUATION = /^[\p{M}.?!…。！？"'”’)\]」]{0,4}/u;
/** The Dice overlap of words from which a reworded passage counts as a copy. */
const LEAST_OVERLAP = 0.7;

/** Letters and digits in lower case, with the offsets that each came from. */
function skeleton(text: string): { letters: string; spans: Span[] } {
  let letters = '';
  const spans: Span[] = [];
  for (const { 0: letter, index } of text.matchAll(LETTER)) {
    const lower = letter.toLowerCase();
    letters += lower;
    for (let i = 0; i < lower.length; i++) spans.push([index, index + letter.length]);
  }
  return { letters, spans };
}

/** Finds where in a source an LLM's passages came from. */
export class Locator {
  private readonly skeleton: ReturnType<typeof skeleton>;
  private readonly sentences: { span: Span; words: string[] }[];

  constructor(private readonly source: string) {
    this.skeleton = skeleton(source);
    this.sentences = Array.from(sentenceSpans(source), (span) => ({
      span,
      words: contentWords(source.slice(...span)),
    })).filter(({ words }) => words.length > 0);
  }

  /** Nothing where the passage is a free paraphrase. */
  locate(passage: string): Span | undefined {
    const start = this.source.indexOf(passage);
    return start >= 0
      ? [start, start + passage.length]
      : (this.byLetters(passage) ?? this.bySentences(passage));
  }

  /** Copies that differ in case, spacing or punctuation. */
  private byLetters(passage: string): Span | undefined {
    const { letters } = skeleton(passage);
    const at = letters ? this.skeleton.letters.indexOf(letters) : -1;
    if (at < 0) return undefined;
    const [, end] = this.skeleton.spans[at + letters.length - 1];
    return [
      this.skeleton.spans[at][0],
      end + (CLOSING_PUNCTUATION.exec(this.source.slice(end))?.[0].length ?? 0),
    ];
  }

  /** The run of sentences that shares most of its words with the passage. */
  private bySentences(passage: string): Span | undefined {
    const words = contentWords(passage);
    const wanted = new Set(words);
    let best: Span | undefined;
    let bestOverlap = 0;
    for (let first = 0; first < this.sentences.length; first++) {
      const seen = new Set<string>();
      let shared = 0;
      for (let last = first, length = 0; last < this.sentences.length && length <= 2 * words.length; last++) {
        length += this.sentences[last].words.length;
        for (const word of this.sentences[last].words) {
          if (wanted.has(word) && !seen.has(word)) shared++;
          seen.add(word);
        }
        const overlap = (2 * shared) / (seen.size + wanted.size);
        if (overlap <= bestOverlap) continue;
        bestOverlap = overlap;
        best = [this.sentences[first].span[0], this.sentences[last].span[1]];
      }
    }
    if (!best || bestOverlap < LEAST_OVERLAP) return undefined;
    const text = this.source.slice(...best);
    return [best[1] - text.trimStart().length, best[0] + text.trimEnd().length];
  }
}
