import type { AnyPlugin } from '../core/contracts/plugin.js';
import { allPassages } from './alignment/all-passages.js';
import { bestPassage } from './alignment/best-passage.js';
import { decodingPlugins } from './decoding/index.js';
import { crossEncoderFilter } from './filter/cross-encoder.js';
import { bm25 } from './guide/bm25/index.js';
import { dense } from './guide/dense.js';
import { knownQueries } from './guide/known-queries.js';
import { keywords } from './identifier/keywords.js';
import { rnid } from './identifier/rnid.js';
import { semantic } from './identifier/semantic.js';
import { ptId, singleId, tcId, tcIdReversed } from './identifier/titles.js';
import { lossPlugins } from './loss/index.js';
import { doc2query } from './queries/doc2query.js';
import { fileQueries } from './queries/file.js';
import { llmQueries } from './queries/llm.js';
import { spans } from './queries/spans.js';
import { llmSegmentation } from './segmentation/llm.js';
import { structural } from './segmentation/structural.js';

export function builtInPlugins(): AnyPlugin[] {
  return [
    structural(),
    llmSegmentation(),
    tcId(),
    tcIdReversed(),
    ptId(),
    singleId(),
    rnid(),
    keywords(),
    semantic(),
    spans(),
    doc2query(),
    llmQueries(),
    fileQueries(),
    crossEncoderFilter(),
    allPassages(),
    bestPassage(),
    bm25(),
    dense(),
    knownQueries(),
    ...lossPlugins(),
    ...decodingPlugins(),
  ];
}
