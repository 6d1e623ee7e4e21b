import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { checkPlugin } from '../../../core/plugin-host/conformance.js';
import { builtInPlugins } from '../../../plugins/index.js';
import { startLlmServer } from '../../support/llm-server.js';
import { makePlugin } from '../../support/plugins.js';

const failures = async (plugin, options) => (await checkPlugin(plugin, { options })).filter(({ ok }) => !ok);

describe('conformance suite', () => {
  let server, folder;
  before(async () => {
    server = await startLlmServer();
    folder = mkdtempSync(join(tmpdir(), 'pdmr-conformance-'));
    writeFileSync(join(folder, 'queries.tsv'), 'bees\twhen to harvest honey\n');
  });
  after(async () => {
    await server.close();
    rmSync(folder, { recursive: true });
  });

  for (const plugin of builtInPlugins()) {
    it(`passes the ${plugin.kind} plugin ${plugin.name}`, async () => {
      const options = {
        llm: { baseUrl: server.baseUrl },
        file: { path: join(folder, 'queries.tsv') },
        semantic: { branches: 2, leafSize: 2 },
      };
      expect(await failures(plugin, options[plugin.name])).to.eql([]);
    });
  }

  const tapping = (kind, hook, makeTap) => makePlugin(kind, (hooks) => hooks[hook].tap('mine', makeTap()));
  const everyPassage =
    (text) =>
    ({ document }) =>
      document.passages.map(() => [[{ text: text(document) }]]);
  const faulty = {
    'valid definition': makePlugin('loss', () => undefined, { apiVersion: 2 }),
    'well-formed results': tapping('decoding', 'decoding', () => () => [{ document: 99, score: 0 }]),
    'input left unchanged': tapping('identifier', 'identifier', () =>
      everyPassage((document) => (document.title = 'x')),
    ),
    deterministic: tapping('generator', 'querySample', () => () => String(Math.random())),
    'valid offsets': tapping('segmentation', 'segmentation', () => ({ text }) => [
      { title: '', text, start: 0, end: [...text].length },
    ]),
    'stable identifiers': tapping('identifier', 'identifier', () => {
      let next = 0;
      return everyPassage(() => String(next++));
    }),
    'finite losses': tapping('loss', 'loss', () => () => ({
      prepare: ({ primary }) => [{ identifier: primary, weight: 1 }],
      compute: ({ logProbs, mask }, ops) => ops.neg(ops.log(ops.sum(ops.mul(ops.exp(logProbs), mask)))),
    })),
    'only known identifiers decoded': tapping('decoding', 'decoding', () => () => []),
    'best first': tapping(
      'decoding',
      'decoding',
      () =>
        ({ candidates, k }) =>
          candidates.slice(0, k).map((document) => ({ document, score: document })),
    ),
    'held-back labels count for nothing': tapping('guide', 'guide', () => () => ({
      weight: 1,
      weakBelow: 0,
      index: async (documents) => documents.map(({ labels }) => ({ row: Uint8Array.of(labels.length) })),
      score: async (_, index) => ({
        documents: Float32Array.from(index.rows(), (row) => row?.[0] ?? 0),
        passages: () => [],
      }),
    })),
  };
  for (const [check, plugin] of Object.entries(faulty)) {
    it(`fails only "${check}" for a plugin with that fault`, async () => {
      const failed = await failures(plugin);
      expect(failed.map(({ name }) => name)).to.eql([check]);
      expect(failed[0].problem).to.be.a('string');
    });
  }
});
