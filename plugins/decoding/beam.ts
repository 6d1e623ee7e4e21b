import type { DecodingRequest, TriePosition } from '../../core/contracts/decoding.js';
import type { Plugin } from '../../core/contracts/plugin.js';
import { builtIn } from '../built-in.js';
import { aggregated, byScore, ROOT, scored } from './ranking.js';

/** A prefix and its joint log-probability. `next` lists the tokens that may follow; none after a whole identifier. */
interface Hypothesis {
  logProb: number;
  /** The node that it has reached, or is on its way to. */
  node: number;
  next: TriePosition[];
}

function atNode(node: number, logProb: number, { trie }: DecodingRequest): Hypothesis {
  return { node, logProb, next: trie.node(node).edges.map((_, edge) => ({ node, edge, offset: 0 })) };
}

function after(position: TriePosition, logProb: number, request: DecodingRequest): Hypothesis {
  const { tokens, node } = request.trie.node(position.node).edges[position.edge];
  const offset = position.offset + 1;
  return offset === tokens.length
    ? atNode(node, logProb, request)
    : { node, logProb, next: [{ ...position, offset }] };
}

/** Whether a node leads to any document that may be returned, so that the others take no room in the beam. */
function leadsToCandidate({ trie, candidates }: DecodingRequest): (node: number) => boolean {
  const allowed = new Set(candidates);
  const known = new Map<number, boolean>();
  const leads = (node: number): boolean => {
    const { document, edges } = trie.node(node);
    if (document !== undefined) return allowed.has(document);
    if (!known.has(node))
      known.set(
        node,
        edges.some((edge) => leads(edge.node)),
      );
    return known.get(node)!;
  };
  return leads;
}

/** The `width` likeliest whole identifiers that the beam meets, with no length penalty. */
async function search(width: number, request: DecodingRequest): Promise<Hypothesis[]> {
  const isAllowed = leadsToCandidate(request);
  let beam = [atNode(ROOT, 0, request)];
  let finished: Hypothesis[] = [];
  while (beam.length > 0) {
    const options = beam.flatMap(({ logProb, next }) => next.map((position) => ({ position, logProb })));
    const logProbs = await request.scoreTokens(options.map(({ position }) => position));
    options.forEach((option, index) => (option.logProb += logProbs[index]));

    beam = [];
    let rank = 0;
    for (const { position, logProb } of options.sort((a, b) => b.logProb - a.logProb)) {
      if (beam.length === width) break;
      const hypothesis = after(position, logProb, request);
      if (!isAllowed(hypothesis.node)) continue;
      if (hypothesis.next.length > 0) beam.push(hypothesis);
      else if (rank < width) finished.push(hypothesis);
      rank++;
    }
    finished = finished.sort((a, b) => b.logProb - a.logProb).slice(0, width);
    // Log-probabilities only fall, so these can no longer finish among the best.
    if (finished.length === width) beam = beam.filter(({ logProb }) => logProb > finished[width - 1].logProb);
  }
  return finished;
}

export function beam(): Plugin<{ width: number }> {
  return builtIn({
    name: 'beam',
    kind: 'decoding',
    outputVersion: 1,
    description:
      "The paper's constrained beam search. One document's identifiers can crowd others out of it.",
    options: {
      width: { description: 'The number of beams, if k is not larger.', default: 10, min: 1, integer: true },
    },
    apply(hooks, { width }) {
      hooks.decoding.tapPromise('beam', async (request) => {
        const byDocument = new Map<number, Hypothesis[]>();
        for (const finished of await search(Math.max(width, request.k), request)) {
          const document = request.trie.node(finished.node).document!;
          byDocument.set(document, [...(byDocument.get(document) ?? []), finished]);
        }
        const documents = [...byDocument].map(([document, own]) => ({
          ...scored(
            document,
            aggregated(
              own.map(({ logProb }) => logProb),
              request,
            ),
            request,
          ),
          leaf: own[0].node,
        }));
        return documents.sort(byScore).slice(0, request.k);
      });
    },
  });
}
