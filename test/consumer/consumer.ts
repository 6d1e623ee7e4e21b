// A program that uses the installed package. scripts/check-install.sh compiles and runs it.
import assert from 'node:assert/strict';
import { openEngine, PdmrError, type Plugin, type SearchHit } from 'pdmr-engine';

const byId: Plugin = {
  name: 'by-id',
  kind: 'identifier',
  version: '1.0.0',
  apiVersion: 1,
  outputVersion: 1,
  description: "Names every passage by its document's id.",
  apply(hooks) {
    hooks.identifier.tap('by-id', ({ document }) => document.passages.map(() => [[{ text: document.id }]]));
  },
};

const engine = await openEngine({ index: 'index', plugins: [byId], settings: { identifier: 'by-id' } });
await engine.add([
  { id: 'tea', title: 'Green tea', text: 'Steep the leaves for two minutes in water just off the boil.' },
  { id: 'bike', title: 'Flat tyres', text: 'Lever the tyre off the rim and patch the inner tube.' },
]);
const { steps } = await engine.train({ steps: 2, seed: 1 });
assert.equal(steps, 2);

const hits: SearchHit[] = (await engine.search('patch an inner tube')).results;
assert.equal(hits[0].id, 'bike');
await assert.rejects(
  engine.search(''),
  (error) => error instanceof PdmrError && error.code === 'EMPTY_QUERY',
);
// @ts-expect-error -- this compiles only if the types have decayed to `any`
await assert.rejects(engine.search('tea', { ranking: 'none' }));
await engine.close();
