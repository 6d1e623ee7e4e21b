import type { TrieContent } from '../../storage/trie.js';
import { batches } from '../batches.js';
import type { IdentifierPart } from '../contracts/stages.js';
import { PdmrError, throwIfAborted } from '../errors.js';
import type { T5Config } from '../model/t5/config.js';
import type { Tokenizer } from '../model/tokenizer.js';
import { TokenPaths, type PathMarkers, type TokenisedPart } from '../trie/token-paths.js';
import { TrieEditor, type EditedTrie } from '../trie/trie-editor.js';
import { tokensTo, trieOf } from '../trie/trie.js';
import type { TrainingDocument } from './training-corpus.js';

const DEFAULT_PART_TOKENS = 32;
const DIGITS = 32;
const IDENTIFIERS_PER_TURN = 2_000;

export interface Vocabulary {
  tokenizer: Tokenizer;
  config: T5Config;
}

function markersOf({ tokenizer, config }: Vocabulary): PathMarkers {
  const [separator, ...others] = tokenizer.sentinels;
  if (others.length < DIGITS) {
    throw new PdmrError(
      'UNSUPPORTED_MODEL',
      "The backbone's tokenizer lacks T5's <extra_id_N> tokens. Use one that has them.",
    );
  }
  return { separator, end: config.endToken, digits: others.slice(0, DIGITS) };
}

const limitOf = (part: IdentifierPart): number =>
  'text' in part ? (part.maxTokens ?? DEFAULT_PART_TOKENS) : 0;

/** Each distinct text once, since a document's title is part of all its identifiers. */
async function tokensOfTexts(parts: IdentifierPart[], tokenizer: Tokenizer): Promise<Map<string, number[]>> {
  const texts = [...new Set(parts.flatMap((part) => ('text' in part ? part.text : [])))];
  const longest = parts.reduce((most, part) => Math.max(most, limitOf(part)), 1);
  const encoded = await tokenizer.encode(texts, longest);
  return new Map(texts.map((text, index) => [text, encoded[index]]));
}

function tokenised(
  parts: IdentifierPart[],
  ofText: Map<string, number[]>,
  documentId: string,
  { tokenizer, config }: Vocabulary,
): TokenisedPart[] {
  return parts.map((part) => {
    const tokens = 'text' in part ? ofText.get(part.text)!.slice(0, limitOf(part)) : part.tokens;
    const unusable = tokens.find((token) => token >= config.vocabulary || tokenizer.isReserved(token));
    if (unusable !== undefined) {
      const message = `The identifier plugin gave document "${documentId}" token ${unusable}, which the backbone lacks or reserves. Change the plugin or the backbone.`;
      throw new PdmrError('PLUGIN_FAILED', message);
    }
    return { tokens, namesDocument: part.namesDocument === true };
  });
}

/** The previous trie without the identifiers that have gone, and with those that are new. */
export async function nextTrie(
  documents: TrainingDocument[],
  vocabulary: Vocabulary,
  previous?: TrieContent & { edgeIds: number },
  signal?: AbortSignal,
): Promise<EditedTrie> {
  const missing = new Map(
    documents.map(({ number, identifiers }) => [number, new Set(identifiers.map(({ name }) => name))]),
  );
  const paths = new TokenPaths(markersOf(vocabulary));
  const editor = new TrieEditor(previous, ({ document, name }) => missing.get(document)?.has(name) === true);
  if (previous) {
    const old = trieOf(previous);
    previous.nodes.forEach(({ document, name }, node) => {
      if (name !== undefined && missing.get(document!)?.delete(name))
        paths.reserve(document!, tokensTo(old, node));
    });
  }

  const added = documents.flatMap(({ number, document, identifiers }) =>
    identifiers.flatMap(({ name, parts }) =>
      missing.get(number)!.has(name) ? { number, id: document.id, name, parts } : [],
    ),
  );
  for (const batch of batches(added, IDENTIFIERS_PER_TURN)) {
    throwIfAborted(signal);
    const ofText = await tokensOfTexts(
      batch.flatMap(({ parts }) => parts),
      vocabulary.tokenizer,
    );
    for (const { number, id, name, parts } of batch)
      editor.insert(paths.create(number, tokenised(parts, ofText, id, vocabulary)), {
        document: number,
        name,
      });
  }
  return editor.finish();
}
