import type { Guide, GuideDocument, GuideEntry, GuideScores } from '../contracts/stages.js';
import { PdmrError } from '../errors.js';
import { isRecord } from '../settings/options.js';
import { demand, isIntegerBelow, isListOf } from './results.js';
import type { Stage } from './stage.js';

function allFinite(values: ArrayLike<number>): boolean {
  for (let i = 0; i < values.length; i++) if (!Number.isFinite(values[i])) return false;
  return true;
}

function checkEntry(entry: GuideEntry): void {
  demand(isRecord(entry as unknown), 'an entry for the document');
  const { row, postings = new Map() } = entry;
  demand(row === undefined || row instanceof Uint8Array, 'a row that is a Uint8Array');
  demand(postings instanceof Map, 'postings in a Map');
  const isValue = (value: unknown): boolean => isIntegerBelow(value, 2 ** 32);
  for (const [term, values] of postings) {
    demand(typeof term === 'string' && isListOf(values, isValue), 'postings from strings to 32-bit integers');
  }
}

function checkedScores(stage: Stage, scores: GuideScores, size: number): GuideScores {
  demand(
    scores?.documents instanceof Float32Array &&
      scores.documents.length === size &&
      allFinite(scores.documents),
    `a Float32Array of ${size} finite document scores`,
  );
  const passages = (document: number): ArrayLike<number> =>
    stage.run(undefined, () => {
      const values = scores.passages(document);
      demand(typeof values?.length === 'number' && allFinite(values), 'a list of finite passage scores');
      return values;
    });
  return { documents: scores.documents, passages };
}

/** The stage's guide, with every result checked and every failure under the plugin's name. */
export function checkedGuide(stage: Stage): Guide {
  const guide = stage.run(undefined, () => {
    const made = stage.hooks.guide.call();
    demand(
      typeof made?.index === 'function' && typeof made.score === 'function',
      '"index" and "score" methods',
    );
    demand(allFinite([made.weight, made.weakBelow]), 'a finite "weight" and "weakBelow"');
    return made;
  });

  const indexBatch = (documents: GuideDocument[]): Promise<GuideEntry[]> =>
    stage.runAsync(documents.length === 1 ? documents[0].id : undefined, async () => {
      const entries = await guide.index(documents);
      demand(Array.isArray(entries) && entries.length === documents.length, 'one entry for each document');
      documents.forEach(({ id }, i) => stage.run(id, () => checkEntry(entries[i])));
      return entries;
    });

  return {
    weight: guide.weight,
    weakBelow: guide.weakBelow,
    usesLabels: guide.usesLabels === true,
    prepare: () => stage.runAsync(undefined, async () => guide.prepare?.()),
    index: (documents) =>
      indexBatch(documents).catch(async (error: unknown) => {
        // Only a batch of one shows which document the plugin fails on.
        if (documents.length > 1 && error instanceof PdmrError && error.code === 'PLUGIN_FAILED') {
          for (const document of documents) await indexBatch([document]);
        }
        throw error;
      }),
    score: (query, index, options) =>
      stage.runAsync(undefined, async () =>
        checkedScores(stage, await guide.score(query, index, options), index.size),
      ),
  };
}
