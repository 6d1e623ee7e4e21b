import { AsyncSeriesBailHook, AsyncSeriesWaterfallHook, SyncBailHook, SyncHook } from 'tapable';
import type { DecodedDocument, DecodingRequest } from '../contracts/decoding.js';
import type { Document, Json, Passage } from '../contracts/documents.js';
import type { ProgressEvent } from '../contracts/events.js';
import type { Loss } from '../contracts/loss.js';
import type {
  AlignmentRequest,
  Guide,
  Identifier,
  IdentifierRequest,
  PassageRequest,
  QuerySampleRequest,
  SegmentedDocument,
} from '../contracts/stages.js';

/** On a bail hook the first tap that returns a value decides. A waterfall passes its first argument along. */
export interface Hooks {
  /** Cuts a document into one or more passages. */
  readonly segmentation: AsyncSeriesBailHook<[Document], Passage[]>;
  /** Optional. Sees the corpus once, before any identifier is made; its result is kept in the index. */
  readonly identifierFit: AsyncSeriesBailHook<[AsyncIterable<SegmentedDocument>], Json>;
  /** Gives each passage one or more identifiers. */
  readonly identifier: AsyncSeriesBailHook<[IdentifierRequest], Identifier[][]>;
  /** Draws a fresh training query for every example. A generator taps this or `queryGenerate`. */
  readonly querySample: SyncBailHook<[QuerySampleRequest], string>;
  /** Writes a passage's training queries once; they are kept in the index. */
  readonly queryGenerate: AsyncSeriesBailHook<[PassageRequest], string[]>;
  /** Keeps the good ones among a passage's generated queries. */
  readonly queryFilter: AsyncSeriesWaterfallHook<[string[], PassageRequest]>;
  /** Picks the passages that are primary for a labelled query. */
  readonly alignment: AsyncSeriesBailHook<[AlignmentRequest], number[]>;
  readonly loss: SyncBailHook<[], Loss>;
  /** Ranks documents, best first. */
  readonly decoding: AsyncSeriesBailHook<[DecodingRequest], DecodedDocument[]>;
  /** Every active guide plugin gets a table of its own, so each supplies one guide. */
  readonly guide: SyncBailHook<[], Guide>;
  /** Every tap hears every event. */
  readonly progress: SyncHook<[ProgressEvent]>;
}

export function createHooks(): Hooks {
  return Object.freeze<Hooks>({
    segmentation: new AsyncSeriesBailHook(['document']),
    identifierFit: new AsyncSeriesBailHook(['corpus']),
    identifier: new AsyncSeriesBailHook(['request']),
    querySample: new SyncBailHook(['request']),
    queryGenerate: new AsyncSeriesBailHook(['request']),
    queryFilter: new AsyncSeriesWaterfallHook(['queries', 'request']),
    alignment: new AsyncSeriesBailHook(['request']),
    loss: new SyncBailHook([]),
    decoding: new AsyncSeriesBailHook(['request']),
    guide: new SyncBailHook([]),
    progress: new SyncHook(['event']),
  });
}
