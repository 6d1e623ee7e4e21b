// What the HTTP API and the MCP tools answer. The page takes its types from here too.
import { z } from 'zod';

const count = z.int().nonnegative();
const metadata = z.record(z.string(), z.any());
const offset = count.nullable().describe("A UTF-16 offset into the document's text, where it is known.");
const choice = z.object({ text: z.string(), probability: z.number() });

const passage = z
  .object({ identifier: z.string(), title: z.string(), text: z.string(), start: offset, end: offset })
  .meta({ id: 'Passage' });

const explanation = z
  .object({
    guides: z
      .array(z.object({ name: z.string(), score: z.number(), weight: z.number() }))
      .describe("Each guide's share of the score is weight × score."),
    model: z
      .object({
        logProb: z.number(),
        weight: z.number(),
        path: z
          .array(choice.extend({ alternatives: z.array(choice) }))
          .describe("The way down the trie to the passage's identifier. Empty for an untrained document."),
      })
      .optional(),
  })
  .meta({ id: 'Explanation' });

const hit = z
  .object({
    id: z.string(),
    title: z.string(),
    score: z.number(),
    metadata,
    passage,
    explanation: explanation.optional(),
  })
  .meta({ id: 'Hit' });

export const searchResult = z
  .object({
    results: z.array(hit),
    weak: z.boolean().describe('Nothing really matches the query, so the results are only the least bad.'),
    ms: z.number(),
  })
  .meta({ id: 'SearchResult' });

export const batchResult = z.object({ queries: z.array(searchResult) });

export const documentView = z
  .object({ id: z.string(), title: z.string(), text: z.string(), metadata, passages: z.array(passage) })
  .meta({ id: 'Document' });

export const documentPart = documentView.omit({ passages: true }).extend({
  start: count,
  end: count,
  length: count.describe('The length of the whole text. There is more to read while end is below it.'),
});

export const addResult = z.object({ added: count, updated: count, unchanged: count, skipped: count });
export const removeResult = z.object({ removed: count });
export const labelResult = z.object({
  added: count,
  unknown: count.describe('Labels that name no document in the index.'),
});

const plugin = z.object({ name: z.string() });

export const status = z
  .object({
    documents: count,
    passages: count,
    untrained: count,
    labels: count,
    bytes: count,
    formatVersion: count,
    writable: z.boolean().describe('Whether this server accepts changes.'),
    sources: z.array(z.object({ name: z.string(), documents: count })),
    settings: z.object({
      preset: z.string(),
      backbone: z.string(),
      segmentation: plugin,
      identifier: plugin,
      generator: plugin,
      alignment: plugin,
      loss: plugin,
      decoding: plugin,
      guides: z.array(plugin),
    }),
    training: z
      .object({
        step: count,
        steps: count,
        examples: count,
        curve: z.array(z.array(z.number()).length(2)).describe('Pairs of step and loss.'),
        weights: z.object({ guides: z.record(z.string(), z.number()), model: z.number(), fittedOn: count }),
      })
      .nullable(),
  })
  .meta({ id: 'Status' });

export const health = z.object({ ok: z.boolean() });

export const failure = z
  .object({ error: z.object({ code: z.string(), message: z.string() }) })
  .meta({ id: 'Failure' });

export type Hit = z.infer<typeof hit>;
export type Explanation = z.infer<typeof explanation>;
export type SearchResult = z.infer<typeof searchResult>;
export type DocumentView = z.infer<typeof documentView>;
export type Status = z.infer<typeof status>;
