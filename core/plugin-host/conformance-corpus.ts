import type { SegmentedDocument } from '../contracts/stages.js';

function sample(
  id: string,
  title: string,
  ...sections: [heading: string, text: string][]
): SegmentedDocument {
  let text = '';
  const passages = sections.map(([heading, body]) => {
    text += `${text ? '\n\n' : ''}${heading ? `## ${heading}\n\n` : ''}${body}`;
    return { title: heading, text: body, start: text.length - body.length, end: text.length };
  });
  return { id, title, text, metadata: {}, passages };
}

const TIDES = Array.from({ length: 40 }, (_, day) => `On day ${day + 1} the tide came in a little later.`);

/** Fresh copies of documents that plugins often get wrong: equal titles, no title, no text, other scripts. */
export function sampleCorpus(): SegmentedDocument[] {
  return [
    sample(
      'bees',
      'Keeping bees',
      ['Hives', 'A hive needs morning sun and shelter from wind. Raise it off damp ground.'],
      ['Honey', 'Harvest honey in late summer. Leave the colony enough stores for winter.'],
      ['Swarms', 'A crowded colony swarms in spring. Add frames early to give the queen room.'],
    ),
    sample('bees-2', 'Keeping bees', ['Hives', 'Paint a wooden hive on the outside only.']),
    sample('untitled', '', ['', 'Sourdough rises slowly. Feed the starter with flour and water every day.']),
    sample('title-only', 'A page with no text', ['', '']),
    sample('symbols', '{braces} </s> 🙂', [
      '__proto__',
      '🙂 Emoji come first. Then "quotes", $& and (brackets.',
    ]),
    sample('japanese', '東京の天気', ['梅雨', '東京では六月に雨が多く降ります。夏はとても暑くなります。']),
    sample('repeats', 'Echo', ['Again', 'The same words twice.'], ['Again', 'The same words twice.']),
    sample('long', 'Tides', ['First half', TIDES.slice(0, 20).join(' ')], ['', TIDES.slice(20).join(' ')]),
  ];
}

export const SAMPLE_QUERIES = ['when to harvest honey', '東京 雨', 'the', '(*?[ __proto__', 'zzzz'];
