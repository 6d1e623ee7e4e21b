const ABBREVIATIONS = String.raw`[A-Z]|Dr|Mrs?|Ms|Prof|St|Jr|Sr|No|Figs?|Eq|Inc|Ltd|Co|vs|cf|al|e\.g|i\.e|approx`;

const SENTENCE_END = new RegExp(
  [
    String.raw`[.?!…](?<!\b(?:${ABBREVIATIONS})\.)["'”’)\]]{0,3}(?=\s+[^\s\p{Ll}])`,
    String.raw`[。！？।؟]+[」』”）]{0,3}`,
    // A line that starts in lower case continues a wrapped sentence.
    String.raw`\n(?![ \t]{0,8}\p{Ll})`,
  ].join('|'),
  'gu',
);

/** The [start, end) offsets of pieces that together cover the text. A piece may be blank. */
export function* sentenceSpans(text: string): Generator<[start: number, end: number]> {
  let start = 0;
  for (const match of text.matchAll(SENTENCE_END)) {
    const end = match.index + match[0].length;
    yield [start, end];
    start = end;
  }
  if (start < text.length) yield [start, text.length];
}
