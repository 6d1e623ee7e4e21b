import { setImmediate as nextTurn } from 'node:timers/promises';
import { throwIfAborted } from '../errors.js';
import { batches } from '../batches.js';
import { textTokens } from '../search/query-tokens.js';
import type { Backbone } from './backbone.js';
import type { TrainingDocument } from './training-corpus.js';

const CHARACTERS_PER_TURN = 200_000;
const MOST_KNOWN_WORDS = 1_000_000;

/** A document's title and then each of its passages, as the model would read them. */
export type DocumentTokens = Uint32Array[];

function* textsOf(documents: TrainingDocument[]): Generator<string[]> {
  for (const { document } of documents) {
    const passages = document.passages.map(({ title, text }) =>
      text.startsWith(title) ? text : `${title} ${text}`,
    );
    yield [document.title, ...passages];
  }
}

/** No token of T5's spans a space, so each distinct word goes through the tokenizer once. */
async function tokenise(
  texts: string[],
  known: Map<string, number[]>,
  backbone: Backbone,
): Promise<Uint32Array[]> {
  if (known.size > MOST_KNOWN_WORDS) known.clear();
  const unknown: string[] = [];
  const tokensOf = (word: string): number[] => {
    let tokens = known.get(word);
    if (!tokens) known.set(unknown[unknown.push(word) - 1], (tokens = []));
    return tokens;
  };
  const split = texts.map((text) => (text.match(/\S+/g) ?? []).map(tokensOf));
  (await textTokens(unknown, backbone)).forEach((tokens, at) => {
    const own = known.get(unknown[at])!;
    for (const token of tokens) own.push(token);
  });

  let total = 0;
  for (const words of split) for (const tokens of words) total += tokens.length;
  // One buffer for all, since a million small ones would cost more than their content.
  const buffer = new Uint32Array(total);
  let end = 0;
  return split.map((words) => {
    const start = end;
    for (const tokens of words) for (let i = 0; i < tokens.length; i++) buffer[end++] = tokens[i];
    return buffer.subarray(start, end);
  });
}

export async function corpusTokens(
  documents: TrainingDocument[],
  backbone: Backbone,
  signal?: AbortSignal,
): Promise<DocumentTokens[]> {
  const done: DocumentTokens[] = [];
  const known = new Map<string, number[]>();
  const charactersOf = (texts: string[]): number => texts.reduce((sum, { length }) => sum + length, 0);
  for (const group of batches(textsOf(documents), Infinity, CHARACTERS_PER_TURN, charactersOf)) {
    await nextTurn();
    throwIfAborted(signal);
    const tokens = await tokenise(group.flat(), known, backbone);
    let next = 0;
    for (const { length } of group) done.push(tokens.slice(next, (next += length)));
  }
  return done;
}
