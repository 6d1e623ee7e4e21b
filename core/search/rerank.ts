import type { SearchHit } from '../contracts/engine.js';
import type { CrossEncoder } from '../contracts/plugin.js';

export const RERANKED = 10;

/** Adds a cross-encoder's logit to the scores of the first hits, shifted so that they stay above the rest. */
export async function rerank(
  query: string,
  hits: SearchHit[],
  crossEncoder: CrossEncoder,
): Promise<SearchHit[]> {
  const first = hits.slice(0, RERANKED);
  const logits = await crossEncoder.score(
    first.map(({ title, passage }) => [query, `${title}. ${passage.text}`]),
  );
  const lowest = Math.min(...logits);
  const rescored = first.map((hit, index) => ({ ...hit, score: hit.score + logits[index] - lowest }));
  return [...rescored.sort((a, b) => b.score - a.score), ...hits.slice(RERANKED)];
}
