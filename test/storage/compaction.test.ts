import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { level1Bytes } from '../../storage/compaction.js';
import { Connection } from '../../storage/connection.js';
import { defineTable, Store } from '../../storage/index.js';
import { verifyStore } from '../../storage/verify.js';
import { useTemporaryFolder } from '../support/indexing.js';

const THINGS = defineTable('things');

describe('tidying', () => {
  const at = useTemporaryFolder();

  it("empties LevelDB's level 1 after a large change, and changes no record", async () => {
    const store = new Store(at('index'));
    const level1 = () => Connection.to(store.folder).use(({ database }) => level1Bytes(database));
    for (let key = 0; key < 8; key++) await store.write((tx) => tx.put(THINGS, key, randomBytes(300_000)));
    const [before, commit] = [await level1(), store.lastCommit()];
    await store.tidy('small change');
    expect(await level1())
      .to.be.at.least(before)
      .and.above(1e6);
    await store.tidy('large change');
    expect([await level1(), store.lastCommit()]).to.deep.equal([0, commit]);
    expect(await store.readAtLength(verifyStore)).to.deep.equal([]);
  });
});
