import { createRandom, pick } from '../../core/random.js';

const WORDS =
  `amber basil cedar delta ember fjord grape harbor iris jasper kelp lemon maple nickel olive pearl
  quartz river sage thyme umber violet walnut yarrow zinc anchor bridge candle dune engine`.split(/\s+/);

/** A document of two passages. Another `edition` has the same id and title, and other text. */
export function page(number, edition = 0) {
  const random = createRandom(number, edition);
  const sentence = () => `${Array.from({ length: 9 }, () => pick(WORDS, random)).join(' ')}.`;
  const section = () => `## ${pick(WORDS, random)}\n\n${Array.from({ length: 5 }, sentence).join(' ')}`;
  const title = `${WORDS[number % WORDS.length]} notes ${number}`;
  return { id: `page-${number}`, title, text: `${section()}\n\n${section()}` };
}

export const pages = (count, first = 0) => Array.from({ length: count }, (_, at) => page(first + at));

export const QUERIES = ['amber notes', 'cedar bridge by the river', 'lemon thyme and basil'];

/** Settings under which a tiny backbone trains in moments. */
export const quickSettings = (backbone) => ({ backbone, guides: ['bm25'], training: { batchSize: 8 } });

/** Every hit of every query, with its score and passage. */
export async function answersOf(engine, ranking) {
  return (await engine.searchMany(QUERIES, { k: 100, ranking })).map(({ results }) => results);
}
