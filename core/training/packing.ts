import { hasTermWeights } from '../model/t5/term-weights.js';
import { DecoderLayout, EncoderLayout, MemoryLayout } from '../model/t5/layout.js';
import { wholeZeros, zeros, type Feeds } from '../runtime/tensors.js';
import { termFeeds, type PlacedQuery } from '../terms/term-feeds.js';
import type { EdgeColumns } from '../trie/edge-columns.js';
import type { TreeExample } from './example.js';
import type { Recipe } from './trainables.js';

/** Attention costs the square of a row's length, and short rows leave more padding. */
const TOKENS_PER_ROW = 80;

interface Placement {
  example: TreeExample;
  row: number;
  queryOffset: number;
  treeOffset: number;
}

interface Rows {
  placements: Placement[];
  count: number;
  queryLength: number;
  treeLength: number;
}

const tokensOf = ({ query, tree }: TreeExample): number => query.length + tree.size;
const total = <Item>(items: Item[], size: (item: Item) => number): number =>
  items.reduce((sum, item) => sum + size(item), 0);
const most = <Item>(items: Item[], size: (item: Item) => number): number =>
  items.reduce((max, item) => Math.max(max, size(item)), 0);

/** Splits a batch into parts of about equal size, each of about `maxTokens` at most, largest examples first. */
export function microBatches(examples: TreeExample[], maxTokens: number): TreeExample[][] {
  const tokens = total(examples, tokensOf);
  const parts = Math.ceil(tokens / maxTokens);
  const batches = Array.from({ length: parts }, (): TreeExample[] => []);
  let placed = 0;
  for (const example of examples.toSorted((a, b) => tokensOf(b) - tokensOf(a))) {
    batches[Math.floor((placed / tokens) * parts)].push(example);
    placed += tokensOf(example);
  }
  return batches.filter((batch) => batch.length > 0);
}

/** Gives each example to the row that it leaves least full, on the encoder's side and the decoder's together. */
function arrange(examples: TreeExample[]): Rows {
  const count = Math.ceil(total(examples, tokensOf) / Math.max(TOKENS_PER_ROW, 2 * most(examples, tokensOf)));
  const rows = Array.from({ length: count }, () => ({ query: 0, tree: 0 }));
  const placements = examples.map((example) => {
    const growth = rows.map(({ query, tree }) => query * example.query.length + tree * example.tree.size);
    const row = growth.indexOf(Math.min(...growth));
    const placement = { example, row, queryOffset: rows[row].query, treeOffset: rows[row].tree };
    rows[row].query += example.query.length;
    rows[row].tree += example.tree.size;
    return placement;
  });
  return {
    placements,
    count,
    queryLength: most(rows, ({ query }) => query),
    treeLength: most(rows, ({ tree }) => tree),
  };
}

/** Where each target's choices lie in the [steps, columns] logits. */
function targetFeeds({ placements, count, treeLength }: Rows, columns: number): Feeds {
  const targetCount = most(placements, ({ example }) => example.targets.length);
  const depth = most(placements, ({ example }) => most(example.targets, ({ choices }) => choices.length));
  const [perTarget, perChoice] = [
    [placements.length, targetCount],
    [placements.length, targetCount, depth],
  ];
  const feeds = {
    targetWeights: zeros(perTarget),
    targetMask: zeros(perTarget),
    choiceMask: zeros(perChoice),
    choiceSteps: wholeZeros(perChoice),
    choiceCells: wholeZeros(perChoice),
    stepNodes: wholeZeros([count, treeLength]),
  };
  feeds.stepNodes.data.fill(-1);
  placements.forEach(({ example, row, treeOffset }, exampleIndex) => {
    example.targets.forEach(({ choices, weight }, targetIndex) => {
      const target = exampleIndex * targetCount + targetIndex;
      feeds.targetWeights.data[target] = weight;
      feeds.targetMask.data[target] = 1;
      choices.forEach(({ step, node, column }, choiceIndex) => {
        const [choice, slot] = [target * depth + choiceIndex, row * treeLength + treeOffset + step];
        feeds.choiceMask.data[choice] = 1;
        feeds.choiceSteps.data[choice] = slot;
        feeds.choiceCells.data[choice] = slot * columns + column;
        feeds.stepNodes.data[slot] = node;
      });
    });
  });
  return feeds;
}

function placedQueries({ placements, queryLength, treeLength }: Rows): PlacedQuery[] {
  return placements.map(({ example: { matches, targets }, row, queryOffset, treeOffset }) => ({
    matches,
    firstToken: row * queryLength + queryOffset,
    rows: new Map(
      targets.flatMap(({ choices }) =>
        choices.map(({ node, step }) => [node, row * treeLength + treeOffset + step]),
      ),
    ),
  }));
}

/** Packs several queries into each encoder row, and their prefix trees into the decoder row beside it. */
export function pack(
  examples: TreeExample[],
  { config, model }: Pick<Recipe, 'config' | 'model'>,
  columns: EdgeColumns,
  renumber?: (token: number) => number,
): Feeds {
  const rows = arrange(examples);
  const encoder = new EncoderLayout(config, rows.count, rows.queryLength);
  const decoder = new DecoderLayout(config, rows.count, rows.treeLength);
  const memory = new MemoryLayout(rows.count, rows.treeLength, rows.queryLength);
  for (const { example, row, queryOffset, treeOffset } of rows.placements) {
    encoder.place(example.query, row, queryOffset);
    decoder.place(example.tree, row, treeOffset);
    memory.connect(row, [treeOffset, example.tree.size], [queryOffset, example.query.length]);
  }
  return {
    ...encoder.feeds(renumber),
    ...decoder.feeds(renumber),
    memoryMask: memory.mask,
    ...targetFeeds(rows, model.softmax === 'children' ? columns.children.length : config.vocabulary),
    ...(hasTermWeights(model) && termFeeds(placedQueries(rows), columns)),
  };
}
