import { createWriteStream } from 'node:fs';
import { resolve } from 'node:path';
import { pipeline as pipe } from 'node:stream/promises';
import type { ExportOptions, ExportResult } from '../contracts/research.js';
import { PdmrError, throwIfAborted } from '../errors.js';
import { examplesAt, prepareCourse, type TrainingContext } from '../training/course.js';
import { checkTrainOptions, newPlan, teachingOf } from '../training/planning.js';
import { removeUnused } from '../training/publish.js';
import { assertPlainT5, exportModel, trainsEveryWeight } from './export-model.js';
import { assertFileTarget, assertFolderTarget, writeWhole } from './output.js';
import { identifiersOf, readSubject, type Subject } from './subject.js';

const EXAMPLES_AT_ONCE = 1024;

async function writeLines(
  path: string,
  records: Iterable<object> | AsyncIterable<object>,
  signal?: AbortSignal,
): Promise<number> {
  let count = 0;
  async function* lines(): AsyncGenerator<string> {
    for await (const record of records) {
      throwIfAborted(signal);
      count++;
      yield `${JSON.stringify(record)}\n`;
    }
  }
  await writeWhole(path, (partial) => pipe(lines, createWriteStream(partial)));
  return count;
}

/** What a first training with this seed would be shown, in its order. */
async function* examplesOf(
  subject: Subject,
  context: TrainingContext,
  { steps, seed }: ExportOptions,
): AsyncGenerator<object> {
  const { pipeline, report } = context;
  const { batchSize, epochs } = pipeline.settings.training;
  const course = await prepareCourse(
    context,
    subject,
    newPlan(undefined, teachingOf(pipeline), { seed }),
    subject.base,
  );
  const identifiers = new Map(identifiersOf({ ...subject, trie: { ...subject.trie, ...course.trie } }));
  const loss = pipeline.loss();
  const total =
    steps === undefined ? Math.round(course.sampler.defaultExamples / (epochs ?? 1)) : steps * batchSize;
  for (let first = 0; first < total; first += EXAMPLES_AT_ONCE) {
    const batch = await examplesAt(course, loss, first, Math.min(EXAMPLES_AT_ONCE, total - first));
    for (const { text, query, targets } of batch) {
      const { document } = identifiers.get(targets[0].leaf)!;
      const weighted = targets.map(({ leaf, weight }) => ({
        weight,
        text: identifiers.get(leaf)!.text,
        tokens: identifiers.get(leaf)!.tokens,
      }));
      yield { query: text, tokens: query, document, targets: weighted };
    }
    report({ type: 'work', task: 'writing examples', done: first + batch.length, total });
  }
}

function checkTargets({ examples, identifiers, model }: ExportOptions): void {
  const targets = [examples, identifiers, model].filter((path) => path !== undefined);
  if (targets.length === 0)
    throw new PdmrError(
      'BAD_USAGE',
      'There is nothing to export. Ask for examples, identifiers or the model.',
    );
  const paths = targets.map((path) => resolve(path));
  if (new Set(paths).size < paths.length)
    throw new PdmrError('BAD_USAGE', 'Two exports have the same path. Give each its own.');
  for (const file of [examples, identifiers]) if (file !== undefined) assertFileTarget(file);
  if (model !== undefined) assertFolderTarget(model);
}

/** The caller holds the training lock. */
export async function exportTraining(
  context: TrainingContext,
  options: ExportOptions,
): Promise<ExportResult> {
  const { pipeline, report, signal } = context;
  checkTrainOptions(options);
  checkTargets(options);
  if (options.model !== undefined) assertPlainT5(pipeline.settings);
  const subject = await readSubject(context);
  const result: ExportResult = {};
  // The model comes first, so that the files may go into its folder.
  if (options.model !== undefined) {
    await exportModel(options.model, subject, context);
    result.model = { trained: subject.base !== undefined };
    if (!trainsEveryWeight(pipeline.settings)) {
      report({
        type: 'notice',
        level: 'warning',
        message: 'This index does not train every weight, so it cannot import the model back.',
      });
    }
  }
  if (options.identifiers !== undefined) {
    result.identifiers = await writeLines(
      options.identifiers,
      new Map(identifiersOf(subject)).values(),
      signal,
    );
  }
  if (options.examples !== undefined) {
    // Preparing a course stores a trie, which no checkpoint will name.
    result.examples = await writeLines(
      options.examples,
      examplesOf(subject, context, options),
      signal,
    ).finally(() => removeUnused(context.store));
  }
  return result;
}
