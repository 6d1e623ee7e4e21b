import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkPlugin } from 'pdmr-engine';
import plugin from '../index.js';

test('my-plugin passes the conformance suite', async () => {
  const failures = (await checkPlugin(plugin)).filter((check) => !check.ok);
  assert.deepEqual(failures, []);
});
