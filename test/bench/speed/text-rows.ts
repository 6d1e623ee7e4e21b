import { join } from 'node:path';
import { embedderOption } from '../../../dist/plugins/text/embedding.js';
import { passageInContext } from '../../../dist/plugins/text/passages.js';
import { withEngine } from '../support.js';
import { compare, PER_SECOND, SECONDS } from './compare.js';
import type { Workload } from './workload.js';

const passagesOf = (documents) =>
  documents.flatMap((document) => document.passages.map((passage) => passageInContext(document, passage)));

const PROMPT = 'Write a question about this: ';

/** An export of examples generates queries the first time only, so the command's time is the difference. */
async function oursGenerating(load: Workload, texts, options) {
  const settings = {
    backbone: await load.backbone(),
    guides: [],
    segmentation: { name: 'structural', options: { maxWords: 1000 } },
    generator: { name: 'doc2query', options: { ...options, prompt: `${PROMPT}{text}` } },
  };
  const [first, second] = [load.newFolder(), load.newFolder()];
  const documents = texts.map((text, id) => ({ id: `${id}`, text }));
  for (const index of [first, second])
    await withEngine({ index, settings }, (engine) => engine.add(documents));
  const examples = () => join(load.newFolder(), 'examples.jsonl');
  const library = await load.ours('generate', { index: first, examples: examples() });
  const exported = () => load.command('export', '--index', second, '--examples', examples(), '--steps', 1);
  const [fresh, again] = [await exported(), await exported()];
  return { library, command: { ...fresh, perSecond: (1000 * texts.length) / (fresh.wallMs - again.wallMs) } };
}

export const TEXT_ROWS = {
  async *ingest(load: Workload) {
    const documents = await load.documents();
    const model = await load.folderOf(embedderOption.default);
    const library = await load.ours('ingest', { index: load.newFolder(), data: load.data });
    const command = await load.command('index', load.data, '--no-train', '--index', load.newFolder());
    const ours = { library, command: { ...command, seconds: command.wallMs / 1000 } };
    const texts = documents.map(({ title, text }) => `${title} ${text}`);
    const peer = await load.peer('ingest', { model, documents: texts, passages: passagesOf(documents) });
    yield* compare('ingest without training', SECONDS, ours, 'sentence-transformers and bm25s', peer, 1.5);
  },

  async *generation(load: Workload) {
    const passages = passagesOf(await load.documents());
    const stride = Math.ceil(passages.length / load.flags.passages);
    const texts = passages.filter((_, at) => at % stride === 0).map((text) => text.replace(/\s+/g, ' '));
    const model = load.flags['generator-model'] || (await load.backbone());
    const { samples } = load.flags;
    const sampling = { topK: 10, maxTokens: 24 };
    const ours = await oursGenerating(load, texts, { ...sampling, model, count: samples });
    const job = { ...sampling, samples, prompts: texts.map((text) => PROMPT + text), maxQueryTokens: 512 };
    const peer = await load.ctranslate2({ ...job, model: await load.folderOf(model) });
    yield* compare(
      `passages a second, ${samples} sampled queries each`,
      PER_SECOND,
      ours,
      'CTranslate2',
      peer,
      1.5,
    );
  },
};
