import type { Json } from '../../core/contracts/documents.js';
import type { Plugin } from '../../core/contracts/plugin.js';
import { baseUrlProblem } from './endpoint.js';

export interface LlmOptions {
  baseUrl: string | null;
  model: string;
  contextTokens: number;
  extraBody: Record<string, Json>;
  concurrency: number;
  retries: number;
  timeoutSeconds: number;
}

export const LLM_OPTIONS: NonNullable<Plugin<LlmOptions>['options']> = {
  baseUrl: {
    description:
      'An OpenAI-compatible server, such as http://localhost:8000/v1. Document text is sent to it.',
    default: null,
    affectsOutput: false,
    problem: baseUrlProblem,
  },
  model: { description: "The model's name on that server.", default: 'Qwen/Qwen3-8B' },
  contextTokens: {
    description: "The server's context length for one request, reply included.",
    default: 8192,
    integer: true,
    min: 1024,
    max: 1_000_000,
  },
  extraBody: { description: 'More fields for every request. `null` removes one.', default: {} },
  concurrency: {
    description: 'The most requests at a time.',
    default: 4,
    integer: true,
    min: 1,
    max: 1024,
    affectsOutput: false,
  },
  retries: {
    description: 'Further tries after a failed request or an unusable reply.',
    default: 3,
    integer: true,
    min: 0,
    max: 20,
    affectsOutput: false,
  },
  // Node's fetch gives up on a silent server after 300 seconds.
  timeoutSeconds: {
    description: 'The longest wait for one reply.',
    default: 300,
    min: 0.01,
    max: 300,
    affectsOutput: false,
  },
};

const BYTES_PER_TOKEN = 4;

/** The server's tokenizer is unknown. This fits English; the budgets that use it leave room for denser text. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** How much source text one request may hold. A reply repeats it inside JSON, and both must fit the context. */
export function sourceTokenBudget(contextTokens: number): number {
  return Math.floor(contextTokens / 5);
}
