import type { Embedder, OptionSpec } from '../../core/contracts/plugin.js';
import type { SegmentedDocument } from '../../core/contracts/stages.js';
import { passageInContext } from './passages.js';

export const embedderOption: OptionSpec<string> = {
  description: 'A BERT sentence encoder, by hub id, ID@REVISION or folder.',
  // Pinned, so that an index that moves to another machine embeds its queries as it did its passages.
  default: 'sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41',
};

/** Each document's passage vectors, from one call, so that the embedder can fill its batches. */
export async function embedPassages(
  embedder: Embedder,
  documents: readonly SegmentedDocument[],
): Promise<Float32Array[][]> {
  const vectors = await embedder.embed(
    documents.flatMap((document) => document.passages.map((passage) => passageInContext(document, passage))),
  );
  let next = 0;
  return documents.map(({ passages }) => vectors.slice(next, (next += passages.length)));
}
