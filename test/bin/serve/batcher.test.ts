import { setImmediate as turn } from 'node:timers/promises';
import { expect } from 'chai';
import { Batcher } from '../../../bin/serve/batcher.js';
import { PdmrError } from '../../../index.js';
import { failureOf } from '../../support/plugins.js';

const PAGE = { k: 2, offset: 0 };

/** Answers each query with hits named after it, once `gate` allows. */
function recordingEngine(gate: (options) => unknown = () => {}) {
  const batches = [];
  async function searchMany(queries, options) {
    batches.push(queries);
    await gate(options);
    if (queries.includes('bad')) throw new PdmrError('PLUGIN_FAILED', 'Not that one.');
    const hits = (query) => Array.from({ length: options.k }, (_, rank) => ({ id: `${query}${rank}` }));
    return queries.map((query) => ({ results: hits(query), weak: false, ms: 0 }));
  }
  return { batches, batcher: new Batcher({ searchMany }) };
}

function closedGate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}

describe('Batcher', () => {
  it('starts at once when idle, then gathers waiting queries that have equal options', async () => {
    const gate = closedGate();
    const { batches, batcher } = recordingEngine(() => gate.opened);
    const first = batcher.search(['a'], PAGE);
    await turn();
    expect(batches).to.eql([['a']]);
    const rest = [];
    for (const query of 'bcd') {
      rest.push(batcher.search([query], query === 'c' ? { k: 1, offset: 1 } : PAGE));
      await turn();
    }
    gate.open();
    const answers = await Promise.all([first, ...rest]);
    expect(batches).to.eql([['a'], ['b', 'c', 'd']]);
    expect(answers.map(([{ results }]) => results.map(({ id }) => id).join())).to.eql([
      'a0,a1',
      'b0,b1',
      'c1',
      'd0,d1',
    ]);
  });

  it('lets other searches pass a slow one', async () => {
    const { batcher } = recordingEngine(({ rerank }) => rerank && new Promise(() => {}));
    void batcher.search(['slow'], { ...PAGE, rerank: true });
    expect((await batcher.search(['quick'], PAGE))[0].results).to.have.length(2);
  });

  it('fails only the query that is at fault', async () => {
    const { batcher } = recordingEngine();
    const outcomes = await Promise.allSettled(
      ['a', 'bad', 'c'].map((query) => batcher.search([query], PAGE)),
    );
    expect(outcomes.map(({ status }) => status)).to.eql(['fulfilled', 'rejected', 'fulfilled']);
  });

  it('drops a query whose client has gone', async () => {
    const { batches, batcher } = recordingEngine();
    const gone = failureOf(() => batcher.search(['gone'], PAGE, AbortSignal.abort()));
    await batcher.search(['here'], PAGE);
    expect((await gone).code).to.equal('ABORTED');
    expect(batches).to.eql([['here']]);
  });

  it('answers a long list in order, in bounded batches', async () => {
    const { batches, batcher } = recordingEngine();
    const queries = Array.from({ length: 70 }, (_, i) => `q${i}-`);
    const answers = await batcher.search(queries, PAGE);
    expect(answers.map(({ results }) => results[0].id)).to.eql(queries.map((query) => `${query}0`));
    expect(batches.map(({ length }) => length)).to.eql([32, 32, 6]);
  });
});
