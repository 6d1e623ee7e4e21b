import type { Store } from '../../storage/index.js';
import type { Json } from '../contracts/documents.js';
import type { PluginContext } from '../contracts/plugin.js';
import { hashOf } from './hash.js';
import { CACHE } from './records.js';

/** A lasting map in the index, private to its namespace. Calls to `set` that overlap share a commit. */
export function createCache(store: Store, namespace: string): PluginContext['cache'] {
  const keyOf = (key: string): [string, string] => [namespace, hashOf(JSON.stringify(key))];
  let waiting: { entries: Map<string, string>; committed: Promise<void> } | undefined;

  async function commit(entries: Map<string, string>): Promise<void> {
    const close = (): void => void (waiting?.entries === entries && (waiting = undefined));
    await store
      .write((tx) => {
        close();
        for (const [key, json] of entries) tx.put(CACHE, keyOf(key), json);
      })
      .finally(close);
  }

  return {
    async get(key) {
      const json = store.exists() ? await store.read((view) => view.get(CACHE, keyOf(key))) : undefined;
      return json === undefined ? undefined : (JSON.parse(json) as Json);
    },
    async set(key, value) {
      const json = JSON.stringify(value);
      if (!waiting) {
        const entries = new Map<string, string>();
        waiting = { entries, committed: commit(entries) };
      }
      waiting.entries.set(key, json);
      await waiting.committed;
    },
  };
}
