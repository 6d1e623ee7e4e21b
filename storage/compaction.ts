import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from './level.js';

// LevelDB's own thresholds: four tables in level 0, 10 MiB in level 1, and ten times more in each next.
const LEVEL_0_TABLES = 4;
const SETTLE_MS = 2_000;

interface TableFile {
  bytes: number;
  /** As LevelDB prints it. */
  firstKey: string;
}

function tablesByLevel(database: Database): TableFile[][] {
  const levels = database
    .getProperty('leveldb.sstables')
    .split(/^--- level \d+ ---$/m)
    .slice(1);
  return levels.map((level) =>
    Array.from(level.matchAll(/^ \d+:(\d+)\['(.*?)' @ \d+ : \d \.\. /gm), ([, bytes, firstKey]) => ({
      bytes: Number(bytes),
      firstKey,
    })),
  );
}

const bytesIn = (tables: TableFile[]): number => tables.reduce((sum, { bytes }) => sum + bytes, 0);

function needsCompaction(database: Database): boolean {
  return tablesByLevel(database).some((tables, level) =>
    level === 0 ? tables.length >= LEVEL_0_TABLES : bytesIn(tables) >= 10 ** level * 2 ** 20,
  );
}

/**
 * Gives LevelDB time for the compaction that a write has made due. Closing aborts a compaction,
 * so every later query would otherwise begin it again and none would finish it.
 */
export async function settle(database: Database): Promise<void> {
  const deadline = performance.now() + SETTLE_MS;
  // The log would become the last table at the next opening. An empty range only writes it out now.
  if (tablesByLevel(database)[0].length >= LEVEL_0_TABLES - 1) await database.compactRange(' ', ' ');
  while (needsCompaction(database) && performance.now() < deadline) await sleep(1);
}

/** Every few commits LevelDB writes all of level 1 again, at about 6 ms a megabyte. */
export function level1Bytes(database: Database): number {
  return bytesIn(tablesByLevel(database)[1]);
}

/** Sorts after every key. */
const END = '~';

/** Moves some of level 1 down. Returns whether more may be left to move. */
export async function lighten(database: Database): Promise<boolean> {
  const [, tables, , ...deeper] = tablesByLevel(database);
  if (tables.length === 0) return false;
  const [{ firstKey }] = tables;
  // A range is rewritten in every level, so it is wide only where the large levels have ended.
  const end = deeper.flat().some((table) => table.firstKey > firstKey) ? firstKey : END;
  if (end === END) {
    // A range goes no deeper than it has a table already, and a new table that overlaps no other is put in level 2.
    await database.compactRange(' ', ' ');
    await database.del(END);
    await database.compactRange(' ', ' ');
  }
  await database.compactRange(firstKey, end);
  return level1Bytes(database) < bytesIn(tables);
}
