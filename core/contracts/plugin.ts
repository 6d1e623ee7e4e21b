import type { Hooks } from '../plugin-host/hooks.js';
import type { Json } from './documents.js';
import type { Report } from './events.js';
import type { LlmUsage } from './research.js';

export const PLUGIN_API_VERSION = 1;

export const PLUGIN_KINDS = [
  'segmentation',
  'identifier',
  'generator',
  'filter',
  'alignment',
  'loss',
  'decoding',
  'guide',
] as const;

export type PluginKind = (typeof PLUGIN_KINDS)[number];

export interface OptionSpec<Value = Json> {
  description: string;
  /** A given value must have the same type. `null` means a string that may be left unset. */
  default: Value;
  choices?: readonly Value[];
  min?: number;
  max?: number;
  integer?: boolean;
  /** False for an option that cannot change the plugin's output, so changing it redoes nothing. */
  affectsOutput?: boolean;
  /** Says what is wrong with a value of the right type, as in `must be a URL`. Nothing is stored if it does. */
  problem?(value: Value): string | undefined;
}

export interface WorkEstimate {
  llm?: LlmUsage;
  /** Pairs of a query and a passage: all that a generator makes, or those that an alignment makes of one label. */
  pairs?: number;
}

export interface Plugin<Options = Record<string, Json>> {
  /** Unique within its kind. Settings pick the plugin by it. */
  name: string;
  kind: PluginKind;
  version: string;
  apiVersion: typeof PLUGIN_API_VERSION;
  /** Raise it when the same input gives other output. Only this invalidates stored results. */
  outputVersion: number;
  description: string;
  /** The npm package that provides it, which an index names when the plugin is missing. */
  package?: string;
  /** Its output takes money or hours to make, so the engine asks before discarding it. */
  costly?: boolean;
  /** How many calls of a generator's `queryGenerate` may be under way. 8 by default. */
  passagesAtOnce?: number;
  options?: { [Name in keyof Options]: OptionSpec<Options[Name]> };
  /** Sums up what else its output depends on, such as a file's content. A change invalidates stored results. */
  inputsDigest?(options: Options): string;
  /** For a dry run: what a segmentation, generator or alignment would do for one document. It must not do it. */
  estimate?(document: { title: string; text: string; passages: number }, options: Options): WorkEstimate;
  /** Taps the hooks of its kind. It runs only if the settings pick this plugin, and should load nothing. */
  apply(hooks: Hooks, options: Options, context: PluginContext): void;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a list holds plugins with unlike options
export type AnyPlugin = Plugin<any>;

export interface PluginContext {
  models: Models;
  /** Kept in the index, private to the plugin, and durable once `set` resolves. */
  cache: { get(key: string): Promise<Json | undefined>; set(key: string, value: Json): Promise<void> };
  report: Report;
  /** The signal of the operation in progress. */
  signal(): AbortSignal | undefined;
  /** Makes an error that the engine treats as the user's bad input, not as a fault in the plugin. */
  inputError(message: string): Error;
}

/** Pretrained models by hub id or folder. Each is fetched and loaded once. */
export interface Models {
  embedder(name: string): Promise<Embedder>;
  crossEncoder(name: string): Promise<CrossEncoder>;
  generator(name: string): Promise<TextGenerator>;
  /**
   * The dot product of `vector`, rounded to 13 bits, with every row of unsigned bytes in `blocks`.
   * Rows are as long as the vector. Calls made at the same time with the same array share one scan.
   */
  dotProducts(blocks: readonly Uint8Array[], vector: Float32Array): Promise<Float32Array>;
}

export interface Embedder {
  readonly dimensions: number;
  /** Mean-pooled vectors of length 1. */
  embed(texts: readonly string[]): Promise<Float32Array[]>;
}

export interface CrossEncoder {
  /** One relevance logit for each pair. */
  score(pairs: readonly (readonly [query: string, passage: string])[]): Promise<number[]>;
}

export interface GenerateOptions {
  samples: number;
  maxTokens: number;
  /** Samples among this many likeliest tokens. 1 is greedy decoding. */
  topK: number;
  seed: number;
  signal?: AbortSignal;
}

export interface TextGenerator {
  generate(prompt: string, options: GenerateOptions): Promise<string[]>;
}
