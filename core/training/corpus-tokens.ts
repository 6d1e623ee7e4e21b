import { throwIfAborted } from '../errors.js';
import { textTokens } from '../search/query-tokens.js';
import type { Backbone } from './backbone.js';
import type { TrainingDocument } from './training-corpus.js';

const CHARACTERS_PER_CALL = 200_000;

/** A document's title and then each of its passages, as the model would read them. */
export type DocumentTokens = Uint32Array[];

function textsOf({ document: { title, passages } }: TrainingDocument): string[] {
  return [title, ...passages.map(({ title, text }) => (text.startsWith(title) ? text : `${title} ${text}`))];
}

export async function corpusTokens(
  documents: TrainingDocument[],
  backbone: Backbone,
  signal?: AbortSignal,
): Promise<DocumentTokens[]> {
  const done: DocumentTokens[] = [];
  while (done.length < documents.length) {
    throwIfAborted(signal);
    const group: string[][] = [];
    for (let room = CHARACTERS_PER_CALL; room > 0 && done.length + group.length < documents.length;) {
      group.push(textsOf(documents[done.length + group.length]));
      for (const text of group.at(-1)!) room -= text.length;
    }
    const encoded = await textTokens(group.flat(), backbone);
    // One buffer for all, since a million small ones would cost more than their content.
    const buffer = new Uint32Array(encoded.reduce((sum, { length }) => sum + length, 0));
    let [end, next] = [0, 0];
    const views = encoded.map((tokens) => {
      buffer.set(tokens, end);
      return buffer.subarray(end, (end += tokens.length));
    });
    for (const { length } of group) done.push(views.slice(next, (next += length)));
  }
  return done;
}
