import type { AnyPlugin } from '../core/contracts/plugin.js';
import { allPassages } from './alignment/all-passages.js';
import { bestPassage } from './alignment/best-passage.js';

import { bm25 } from './guide/bm25.js';
import { dense } from './guide/dense.js';
import { ptId, singleId, tcId, tcIdReversed } from './identifier/titles.js';

import { spans } from './queries/spans.js';
import { structural } from './segmentation/structural.js';

export function builtInPlugins(): AnyPlugin[] {
  return [
    structural(),
    tcId(),
    tcIdReversed(),
    ptId(),
    singleId(),
    spans(),
    allPassages(),
    bestPassage(),
    bm25(),
    dense(),
  ];
}
