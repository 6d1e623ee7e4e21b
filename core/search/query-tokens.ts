import type { ModelSettings } from '../contracts/settings.js';
import type { T5Config } from '../model/t5/config.js';
import type { Tokenizer } from '../model/tokenizer.js';

interface Reader {
  tokenizer: Tokenizer;
  model: ModelSettings;
  config: T5Config;
}

/** Text as the model reads it. */
export function textTokens(
  texts: readonly string[],
  { tokenizer, model }: Reader,
  most = Infinity,
): Promise<number[][]> {
  return tokenizer.encode(model.lowerCaseQueries ? texts.map((text) => text.toLowerCase()) : texts, most);
}

/** Queries as the encoder gets them, in training and in search alike. */
export async function queryTokens(queries: readonly string[], reader: Reader): Promise<number[][]> {
  const encoded = await textTokens(queries, reader, reader.model.maxQueryTokens - 1);
  return encoded.map((tokens) => [...tokens, reader.config.endToken]);
}
