import type { ModelSettings } from '../contracts/settings.js';
import type { T5Config } from '../model/t5/config.js';
import type { Tokenizer } from '../model/tokenizer.js';

/** Queries as the encoder gets them, in training and in search alike. */
export async function queryTokens(
  queries: readonly string[],
  { tokenizer, model, config }: { tokenizer: Tokenizer; model: ModelSettings; config: T5Config },
): Promise<number[][]> {
  const texts = model.lowerCaseQueries ? queries.map((query) => query.toLowerCase()) : queries;
  const encoded = await tokenizer.encode(texts, model.maxQueryTokens - 1);
  return encoded.map((tokens) => [...tokens, config.endToken]);
}
