import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { weakShare } from '../../../core/evaluation/analysis/weak-passages.js';
import { openEngine } from '../../../index.js';
import { DOCUMENTS, writeSmallBeir } from '../../support/small-beir.js';
import { tinyBackbone } from '../../support/tiny-backbone.js';

describe('analysis and estimates', () => {
  const folder = mkdtempSync(join(tmpdir(), 'pdmr-analysis-'));
  const open = (name, settings) =>
    openEngine({ index: join(folder, name), settings, threads: 1, device: 'cpu' });
  after(() => rmSync(folder, { recursive: true, force: true }));

  it('counts the passages under a quarter of the best score', () => {
    expect([[8, 2, 1.9, 0], [3], [0, 0]].map(weakShare)).to.deep.equal([0.5, 0, undefined]);
  });

  it('measures given or stored labels, and identifiers', async () => {
    const engine = await open('index', { backbone: tinyBackbone(), guides: [] });
    await engine.add([...DOCUMENTS, { ...DOCUMENTS[0], id: 'twin' }]);
    const bare = await engine.analyze();
    expect(bare.recommendedAlignment).to.equal(null);
    expect(bare.identifiers).to.deep.include({
      count: 26,
      numbered: 2,
      firstTokens: 12,
      perDocument: { mean: 2, median: 2, max: 2 },
    });

    const label = (query, document = 'apple') => ({ query, document });
    const given = await engine.analyze({
      labels: [label('winter'), label('zebra'), label('winter', 'nowhere')],
    });
    expect(given.weakPassages).to.deep.equal({ pairs: 1, unmatched: 1, unknown: 1, ratio: 0.5, halfWeak: 1 });
    expect(given.recommendedAlignment).to.equal('best-passage');

    await engine.addLabels([label('winter'), label('winter glue')]);
    const stored = await engine.analyze();
    expect(stored.weakPassages).to.include({ pairs: 2, ratio: 0.25, halfWeak: 0.5 });
    expect(stored.recommendedAlignment).to.equal('all-passages');
    await engine.close();
  });

  it('estimates the paper preset with no LLM, model or index', async () => {
    const data = writeSmallBeir(join(folder, 'beir'));
    const engine = await open('none', {
      preset: 'paper',
      backbone: join(folder, 'absent'),
      training: { batchSize: 4 },
    });
    const estimate = await engine.estimate([data], { labels: [data] });
    await engine.close();
    expect(estimate.llm.requests).to.equal(2 * 12);
    expect(estimate.llm.promptTokens).to.be.above(estimate.llm.completionTokens);
    // Three epochs over ten queries a passage, and twenty repeats of four fifths of the 24 labels.
    expect(estimate.passages).to.equal(12);
    expect(estimate.steps).to.be.closeTo((3 * (120 + 20 * 0.8 * 24)) / 4, 1);
    expect(estimate.trainingHours).to.be.above(0);
    expect(existsSync(join(folder, 'none'))).to.equal(false);
  });
});
