import * as fs from 'node:fs';
import { join } from 'node:path';
import { threadId } from 'node:worker_threads';
import { isRunning, listFolder, makeFolder, remove } from './folder.js';

const HEARTBEAT_MS = 250;
/** A waiter that has stopped, or is busy with something else, loses its place after this. */
const SILENCE_MS = 1_500;
/** Longer, since a thread that tries a LevelDB lock which its own process holds releases that lock. */
const THREAD_SILENCE_MS = 120_000;

// On the global object, so that two copies of this package in one thread know of each other.
const shared = globalThis as { [key: symbol]: Set<string> | undefined };
const ownTickets = (shared[Symbol.for('pdmr-engine.tickets')] ??= new Set());

/**
 * A place in a first-come, first-served line, kept as an empty file named `NUMBER-PID-THREAD`.
 * LevelDB's lock is what excludes other processes; the line only decides who tries it next.
 */
export class Ticket {
  private readonly name: string;
  private readonly heartbeat: NodeJS.Timeout;

  constructor(private readonly line: string) {
    makeFolder(line);
    const last = listFolder(line).reduce((most, name) => Math.max(most, Number.parseInt(name, 10) || 0), 0);
    this.name = `${String(last + 1).padStart(12, '0')}-${process.pid}-${threadId}`;
    fs.writeFileSync(this.path, '');
    ownTickets.add(this.path);
    this.heartbeat = setInterval(() => this.renew(), HEARTBEAT_MS).unref();
  }

  private get path(): string {
    return join(this.line, this.name);
  }

  private renew(): void {
    try {
      fs.writeFileSync(this.path, '');
    } catch {
      // Only the place in the line is lost.
    }
  }

  /** The process ids of those who came earlier. */
  ahead(): number[] {
    return listFolder(this.line)
      .filter((name) => name < this.name && this.isLive(name))
      .map((name) => Number(name.split('-')[1]));
  }

  hasCompany(): boolean {
    return listFolder(this.line).some((name) => name !== this.name && this.isLive(name));
  }

  leave(): void {
    clearInterval(this.heartbeat);
    ownTickets.delete(this.path);
    remove(this.path);
  }

  private isLive(name: string): boolean {
    const path = join(this.line, name);
    if (ownTickets.has(path)) return true;
    const [, pid, thread] = name.split('-').map(Number);
    const silence = Date.now() - (fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    const live =
      pid === process.pid
        ? thread !== threadId && silence < Math.min(THREAD_SILENCE_MS, process.uptime() * 1000)
        : Math.abs(silence) < SILENCE_MS && isRunning(pid);
    if (!live && (pid === process.pid || !isRunning(pid))) remove(path);
    return live;
  }
}
