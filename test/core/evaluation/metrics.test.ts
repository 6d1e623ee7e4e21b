import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { readQrels } from '../../../core/corpus/queries.js';
import { bootstrapInterval, pairedDifference } from '../../../core/evaluation/bootstrap.js';
import { meanMetrics, scoreQuery } from '../../../core/evaluation/metrics.js';
import { SHARED, describeWithShared } from '../corpus/support.js';

const gradesOf = (grades) => new Map(Object.entries(grades));
const scoreAtRank = (rank) => scoreQuery([...Array(rank).keys()].map(String), gradesOf({ [rank - 1]: 1 }));

describe('metrics', () => {
  it('scores a graded ranking', () => {
    const scores = scoreQuery(['x', 'a', 'a', 'b'], gradesOf({ x: -1, a: 1, b: 3, c: 2 }));
    expect(scores).to.include({ 'R@1': 0, 'R@10': 1, 'MRR@10': 0.5, 'MRR@100': 0.5 });
    // (1/log2(3) + 3/2) / (3 + 2/log2(3) + 1/2)
    expect(scores['nDCG@10']).to.be.closeTo(0.4475, 1e-4);
  });

  it('cuts off exactly at k', () => {
    expect(scoreAtRank(10)).to.include({ 'R@10': 1, 'MRR@10': 0.1 });
    expect(scoreAtRank(11)).to.include({ 'R@10': 0, 'MRR@10': 0, 'MRR@100': 1 / 11, 'nDCG@10': 0 });
    expect([100, 101].map((rank) => scoreAtRank(rank)['MRR@100'])).to.deep.equal([0.01, 0]);
  });

  it('averages, with zeros for nothing', () => {
    expect(meanMetrics([scoreAtRank(1), scoreQuery([], new Map())])).to.include({
      queries: 2,
      'nDCG@10': 0.5,
    });
    expect(Object.values(meanMetrics([]))).to.deep.equal([0, 0, 0, 0, 0, 0]);
  });
});

describe('bootstrap', () => {
  const coins = Array.from({ length: 400 }, (_, index) => index % 2);

  it('repeats, and agrees with the normal interval', () => {
    const [low, high] = bootstrapInterval(coins);
    expect(low).to.be.closeTo(0.5 - 1.96 * 0.025, 0.006);
    expect(high).to.be.closeTo(0.5 + 1.96 * 0.025, 0.006);
    expect(bootstrapInterval(coins)).to.deep.equal([low, high]);
  });

  it('cancels the noise that two runs share', () => {
    const better = coins.map((value) => value + 0.25);
    expect(pairedDifference(better, coins)).to.deep.equal({ mean: 0.25, interval: [0.25, 0.25] });
  });
});

describeWithShared('metrics against trec_eval', () => {
  const pathOf = (name) => join(SHARED, 'formats/trec_eval', name);
  const rowsOf = (name) =>
    readFileSync(pathOf(name), 'utf8')
      .trim()
      .split('\n')
      .map((line) => line.split(/\s+/));
  const binary = { success_1: 'R@1', success_10: 'R@10', recip_rank: 'MRR@100' };
  const graded = { ndcg_cut_10: 'nDCG@10' };
  const cases = [
    ['out.test.aq', 'qrels.test', 'results.test', { ...binary, ...graded }],
    ['out.test.aqc', 'qrels.test', 'results.trunc', { ...binary, ...graded }],
    // This one was run with -l2, which changes only the binary measures.
    ['out.test.aql', 'qrels.rel_level', 'results.test', graded],
  ];
  for (const [output, qrels, run, measures] of cases) {
    it(`matches ${output}`, async () => {
      const ranked = rowsOf(run).sort((a, b) => b[4] - a[4] || (a[2] < b[2] ? 1 : -1));
      const scores = {};
      for (const [query, grades] of await readQrels(pathOf(qrels))) {
        scores[query] = scoreQuery(
          ranked.filter(([id]) => id === query).map((row) => row[2]),
          grades,
        );
      }
      scores.all = meanMetrics(Object.values(scores));
      const expected = rowsOf(output).filter(([measure]) => measure in measures);
      expect(expected).to.have.length(4 * Object.keys(measures).length);
      for (const [measure, query, value] of expected) {
        expect(scores[query][measures[measure]].toFixed(4), `${measure} ${query}`).to.equal(value);
      }
    });
  }
});
