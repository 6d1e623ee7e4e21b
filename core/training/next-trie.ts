import type { TrieContent } from '../../storage/trie.js';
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

async function tokenise(
  parts: IdentifierPart[],
  documentId: string,
  { tokenizer, config }: Vocabulary,
): Promise<TokenisedPart[]> {
  const limits = parts.map((part) => ('text' in part ? (part.maxTokens ?? DEFAULT_PART_TOKENS) : 0));
  const longest = limits.reduce((most, limit) => Math.max(most, limit), 1);
  const encoded = await tokenizer.encode(
    parts.map((part) => ('text' in part ? part.text : '')),
    longest,
  );
  return parts.map((part, index) => {
    const tokens = 'text' in part ? encoded[index].slice(0, limits[index]) : part.tokens;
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

  for (const { number, document, identifiers } of documents) {
    const added = identifiers.filter(({ name }) => missing.get(number)!.has(name));
    if (added.length === 0) continue;
    throwIfAborted(signal);
    const parts = await tokenise(
      added.flatMap((identifier) => identifier.parts),
      document.id,
      vocabulary,
    );
    let next = 0;
    for (const identifier of added) {
      const path = paths.create(number, parts.slice(next, (next += identifier.parts.length)));
      editor.insert(path, { document: number, name: identifier.name });
    }
  }
  return editor.finish();
}
