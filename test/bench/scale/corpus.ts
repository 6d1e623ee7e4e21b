import { closeSync, openSync, writeSync } from 'node:fs';
import { createRandom, pick } from '../../../dist/core/random.js';
import { sentenceSpans } from '../../../dist/plugins/text/sentences.js';
import { readCorpus } from '../support.js';

const SECTIONS = { fewest: 4, most: 14 };
const SECTION_WORDS = 45;

/**
 * Writes Markdown records made of a real corpus's sentences, so that terms and titles keep their real spread.
 * Titles join the start of one real title to the end of another.
 */
export function writeCorpus(file, data, count) {
  const [real, random] = [readCorpus(data), createRandom(count)];
  const titles = real.map(({ title }) => title.split(/\s+/));
  const sentences = real.flatMap(({ text }) =>
    Array.from(sentenceSpans(text), (span) => text.slice(...span).split(/\s+/)),
  );
  const section = () => {
    const words = [];
    while (words.length < SECTION_WORDS) words.push(...pick(sentences, random));
    return `## ${pick(titles, random).slice(-2).join(' ')}\n\n${words.join(' ')}`;
  };
  const out = openSync(file, 'w');
  for (let id = 0; id < count; id++) {
    const title = [...pick(titles, random).slice(0, 2), ...pick(titles, random).slice(-2)].join(' ');
    const length = SECTIONS.fewest + Math.floor(random() * (SECTIONS.most - SECTIONS.fewest + 1));
    const text = Array.from({ length }, section).join('\n\n');
    writeSync(out, `${JSON.stringify({ _id: `d${id}`, title, text })}\n`);
  }
  closeSync(out);
}
