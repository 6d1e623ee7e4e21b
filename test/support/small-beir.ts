import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const TOPICS = 'apple bridge candle desert engine forest glacier harbor island jungle kettle lantern'.split(
  ' ',
);

/** Twelve documents of two passages, one on its topic's price and one on its repair. */
export const DOCUMENTS = TOPICS.map((topic) => ({
  id: topic,
  title: `${topic} guide`,
  text: [
    `# Price\n\n${`The price of one ${topic} rises in winter and falls in summer. `.repeat(5)}`,
    `# Repair\n\n${'Broken parts need glue, patience and a steady hand at home. '.repeat(5)}`,
  ].join('\n\n'),
}));

/** Writes them as a BEIR folder, with two train queries and one test query for each. */
export function writeSmallBeir(folder) {
  const judged = (split, ask) => TOPICS.map((topic) => ({ split, topic, text: ask(topic) }));
  const queries = [
    ...judged('train', (topic) => `${topic} price`),
    ...judged('train', (topic) => `${topic} in winter`),
    ...judged('test', (topic) => `what does one ${topic} cost`),
  ].map((query, index) => ({ _id: `q${index}`, ...query }));
  const write = (name, lines) => writeFileSync(join(folder, name), `${lines.join('\n')}\n`);
  mkdirSync(join(folder, 'qrels'), { recursive: true });
  write(
    'corpus.jsonl',
    DOCUMENTS.map(({ id, ...rest }) => JSON.stringify({ _id: id, ...rest })),
  );
  write(
    'queries.jsonl',
    queries.map(({ _id, text }) => JSON.stringify({ _id, text })),
  );
  for (const split of ['train', 'test']) {
    const rows = queries
      .filter((query) => query.split === split)
      .map(({ _id, topic }) => `${_id}\t${topic}\t1`);
    write(`qrels/${split}.tsv`, ['query-id\tcorpus-id\tscore', ...rows]);
  }
  return folder;
}

/** The paper's model and training, with stages that need no LLM or download. Add a backbone. */
export const SMALL_PAPER = {
  preset: 'paper',
  segmentation: 'structural',
  generator: 'spans',
  filter: null,
  training: { batchSize: 8 },
};
