import type { ModelSettings } from '../contracts/settings.js';
import { PrefixTree } from '../model/prefix-tree.js';
import type { Matches } from '../terms/matcher.js';
import type { EdgeColumns } from '../trie/edge-columns.js';
import { TrieSteps } from '../trie/trie-steps.js';
import { pathTo, tokensInto, type IdentifierTrie } from '../trie/trie.js';

/** A tokenised query and the identifiers that it should generate. */
export interface Example {
  query: number[];
  /** Absent where the network is to find the targets by itself. */
  matches?: Matches;
  targets: { leaf: number; weight: number }[];
}

/** What a target picks at one decoder step: a column of the logits. */
export interface Choice {
  step: number;
  node: number;
  column: number;
}

/** An example whose targets share one prefix tree. */
export interface TreeExample extends Omit<Example, 'targets'> {
  tree: PrefixTree;
  targets: { choices: Choice[]; weight: number }[];
}

export interface TreeContext {
  trie: IdentifierTrie;
  model: ModelSettings;
  startToken: number;
  /** Gains the nodes that the example passes, under a softmax over children. */
  columns: EdgeColumns;
}

export function toTree(
  { query, matches, targets }: Example,
  { trie, model, startToken, columns }: TreeContext,
): TreeExample {
  const tree = new PrefixTree(startToken);
  const steps = new TrieSteps(trie, tree, model.branchTokensOnly);
  const choicesInto = (child: number): Choice[] => {
    const { parent: node, branch: edge } = trie.node(child);
    if (model.softmax === 'children')
      return [{ step: steps.atNode(node), node, column: columns.of(node, edge) }];
    return tokensInto(trie, child).map((column, offset) => ({
      step: steps.atPosition({ node, edge, offset }),
      node,
      column,
    }));
  };
  return {
    query,
    matches,
    tree,
    targets: targets.map(({ leaf, weight }) => ({
      weight,
      choices: pathTo(trie, leaf).flatMap(choicesInto),
    })),
  };
}
