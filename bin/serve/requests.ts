// These schemas both validate requests and describe them, in the OpenAPI document and to MCP clients.
import { z } from 'zod';
import { LIMITS } from '../../index.js';
import { RANKINGS } from '../options/flags.js';

const MAX_BATCH_QUERIES = 100;
const MAX_FILTER_TERMS = 100;
const MAX_TOOL_CHARACTERS = 100_000;

const query = z.string().max(LIMITS.queryCharacters).regex(/\S/, 'Give some text to search for');
const id = z.string().min(1).max(LIMITS.idCharacters);
const k = z.int().min(1).max(LIMITS.k).default(10).describe('How many documents to return.');
const offset = z.int().min(0).max(LIMITS.k).default(0).describe('How many of the best documents to skip.');
const filterText = z.string().max(LIMITS.idCharacters);
const FILTER = 'Keeps documents whose metadata matches one value of every key. path and id take globs.';

const options = {
  k,
  offset,
  filter: z
    .record(filterText, z.union([filterText, z.array(filterText).max(MAX_FILTER_TERMS)]))
    .refine(
      (filter) => Object.keys(filter).length <= MAX_FILTER_TERMS,
      `Use at most ${MAX_FILTER_TERMS} keys`,
    )
    .optional()
    .describe(FILTER),
  ranking: z.enum(RANKINGS).optional().describe('Rank by the model, the guides or both.'),
  decoding: id.optional().describe("The name of a decoding plugin to use in place of the index's."),
  rerank: z.boolean().optional().describe('Reorder the first results with a cross-encoder.'),
  explain: z.boolean().optional().describe('Show what makes up each score.'),
  prefix: z.boolean().optional().describe('Match the last word as a prefix, unless a space follows it.'),
};

export const searchBody = z.strictObject({ query, ...options });
export const batchBody = z.strictObject({
  queries: z.array(query).min(1).max(MAX_BATCH_QUERIES),
  ...options,
});

/** A URL holds only text. */
function fromText<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>, unknown> {
  const read = (text: unknown): unknown => {
    if (text === 'true' || text === 'false') return text === 'true';
    return typeof text === 'string' && /^-?\d+$/.test(text) ? Number(text) : text;
  };
  return z.preprocess(read, schema).describe(schema.description ?? '');
}

function repeatable(item: z.ZodString): z.ZodType<string[], unknown> {
  return z.preprocess(
    (given) => (typeof given === 'string' ? [given] : given),
    z.array(item).max(MAX_FILTER_TERMS),
  );
}

export const searchParameters = z.strictObject({
  q: query.describe('The query.'),
  k: fromText(k),
  offset: fromText(offset),
  filter: repeatable(filterText.regex(/^[^=]+=/, 'Write it as KEY=VALUE'))
    .optional()
    .describe(`KEY=VALUE. ${FILTER}`),
  ranking: options.ranking,
  decoding: options.decoding,
  rerank: fromText(options.rerank).optional(),
  explain: fromText(options.explain).optional(),
  prefix: fromText(options.prefix).optional(),
});

export const documentParameters = z.strictObject({ id });
export const removeParameters = z.strictObject({ id: repeatable(id) });

const MAX_METADATA_DEPTH = 32;

function isShallow(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return depth < MAX_METADATA_DEPTH && Object.values(value).every((inner) => isShallow(inner, depth + 1));
}

const document = z.strictObject({
  id,
  text: z.string().max(LIMITS.documentCharacters).describe('Plain text, or Markdown.'),
  title: z.string().optional(),
  metadata: z
    .record(z.string(), z.any())
    .refine(isShallow, `Nest it at most ${MAX_METADATA_DEPTH} levels deep`)
    .optional(),
});

export const addBody = z.strictObject({ documents: z.array(document).min(1) });

// The engine takes a string in this list for a path, so only objects may pass.
const label = z.strictObject({
  query,
  document: id.describe("A document's id or URL."),
  count: z.int().min(1).optional().describe('How often the pair was seen.'),
});

export const labelsBody = z.strictObject({ labels: z.array(label).min(1) });

export const searchTool = searchBody.pick({ query: true, k: true, offset: true, filter: true, rerank: true });

export const documentTool = z.strictObject({
  id: id.describe('The id of a search result.'),
  start: z.int().min(0).default(0).describe("Where to start, as a UTF-16 offset such as a passage's start."),
  length: z.int().min(1).max(MAX_TOOL_CHARACTERS).default(20_000).describe('How much text to return.'),
});

export type PageOptions = Omit<z.infer<typeof searchBody>, 'query'>;
