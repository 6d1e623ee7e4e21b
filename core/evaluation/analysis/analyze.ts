import { readFile } from 'node:fs/promises';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { Analysis, AnalyzeOptions, Spread, WeakPassages } from '../../contracts/research.js';
import { PdmrError, throwIfAborted } from '../../errors.js';
import { loadLabels } from '../../indexing/label-import.js';
import { readT5Config } from '../../model/t5/config.js';
import { Tokenizer } from '../../model/tokenizer.js';
import type { TrainingContext } from '../../training/course.js';
import { nextTrie } from '../../training/next-trie.js';
import { readTrainingCorpus, type TrainingDocument } from '../../training/training-corpus.js';
import { pathTo, ROOT, tokensTo, trieOf } from '../../trie/trie.js';
import { mean } from '../metrics.js';
import { recommendAlignment, summariseWeakShares, weakShare, type PassageScorer } from './weak-passages.js';

export interface AnalysisContext extends Pick<TrainingContext, 'corpus' | 'resolveModel' | 'report'> {
  scorePassages: PassageScorer;
}

const PAIRS_PER_TURN = 500;

function spreadOf(values: number[]): Spread {
  const sorted = Float64Array.from(values).sort();
  const middle = (sorted.length - 1) / 2;
  return {
    mean: mean(values),
    median: (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2,
    max: sorted.at(-1)!,
  };
}

/** Of the trie that a first training would build. */
async function identifierStatistics(
  documents: TrainingDocument[],
  { corpus, resolveModel }: AnalysisContext,
): Promise<Analysis['identifiers']> {
  const files = await resolveModel(await corpus.read((view) => view.settings.backbone));
  const tokenizer = new Tokenizer(await readFile(files.tokenizer, 'utf8'));
  const trie = trieOf(await nextTrie(documents, { tokenizer, config: await readT5Config(files) }));
  const leaves = documents.flatMap(({ number }) => trie.leavesOf(number));
  const digits = new Set(tokenizer.sentinels.slice(1));
  const isChoice = (node: number): boolean => trie.node(trie.node(node).parent).edges.length > 1;
  return {
    count: leaves.length,
    numbered: leaves.filter((leaf) => tokensTo(trie, leaf).some((token) => digits.has(token))).length,
    perDocument: spreadOf(documents.map(({ identifiers }) => identifiers.length)),
    tokens: spreadOf(leaves.map((leaf) => tokensTo(trie, leaf).length)),
    choices: spreadOf(leaves.map((leaf) => pathTo(trie, leaf).filter(isChoice).length)),
    firstTokens: trie.node(ROOT).edges.length,
  };
}

async function weakPassages(
  documents: TrainingDocument[],
  context: AnalysisContext,
  options: AnalyzeOptions,
): Promise<WeakPassages> {
  const byNumber = new Map(documents.map((owner) => [owner.number, owner]));
  const given = options.labels && (await loadLabels(options.labels));
  const pairs = given
    ? await context.corpus.read((view) =>
        given.flatMap(({ query, document }) => {
          const owner = byNumber.get(view.resolve(document)?.number ?? -1);
          return owner ? { query, owner } : [];
        }),
      )
    : documents.flatMap((owner) => owner.labels.map(({ query }) => ({ query, owner })));
  if (given?.length && pairs.length === 0) {
    throw new PdmrError(
      'BAD_INPUT',
      'No label names a document in this index. Use the ids or URLs of indexed documents.',
    );
  }

  const shares: (number | undefined)[] = [];
  for (const { query, owner } of pairs) {
    if (shares.push(weakShare(context.scorePassages(query, owner.document.passages))) % PAIRS_PER_TURN > 0)
      continue;
    context.report({ type: 'work', task: 'scoring passages', done: shares.length, total: pairs.length });
    await yieldToEvents();
    throwIfAborted(options.signal);
  }
  return summariseWeakShares(shares, given ? given.length - pairs.length : 0);
}

/** It changes nothing in the index. */
export async function analyze(context: AnalysisContext, options: AnalyzeOptions): Promise<Analysis> {
  const { documents } = await readTrainingCorpus(context.corpus, options.signal);
  if (documents.length === 0) {
    throw new PdmrError(
      'EMPTY_CORPUS',
      'The index has no documents to analyze. Add some with "pdmr-engine index PATH".',
    );
  }
  const weak = await weakPassages(documents, context, options);
  return {
    documents: documents.length,
    passagesPerDocument: spreadOf(documents.map(({ ofPassage }) => ofPassage.length)),
    identifiers: await identifierStatistics(documents, context),
    weakPassages: weak,
    recommendedAlignment: recommendAlignment(weak),
  };
}
