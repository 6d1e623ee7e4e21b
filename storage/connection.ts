import { AsyncLocalStorage } from 'node:async_hooks';
import { openSession, type Session } from './session.js';

/** The calls that share one session. */
interface Party {
  session: Promise<Session>;
  /** Set once the session is open. */
  opened?: { session: Session; at: number };
  members: number;
  admits: boolean;
  ended: Promise<void>;
  end(): void;
}

/** How long a session admits new calls while other processes wait. */
const TURN_MS = 25;

const enclosingParties = new AsyncLocalStorage<readonly Party[]>();
const connections = new Map<string, Connection>();

/** Shares one LevelDB handle among this thread's calls, and closes it when the last of them ends. */
export class Connection {
  private party: Party | undefined;
  private writes: Promise<unknown> = Promise.resolve();
  /** Writes that are not nested in a read also wait here, before they join a session. */
  private outerWrites: Promise<unknown> = Promise.resolve();

  private constructor(private readonly folder: string) {}

  static to(realFolder: string): Connection {
    if (!connections.has(realFolder)) connections.set(realFolder, new Connection(realFolder));
    return connections.get(realFolder)!;
  }

  async use<T>(work: (session: Session) => T | Promise<T>): Promise<T> {
    // A call made from inside another must not wait for that one to end.
    while (this.party && !this.isNested() && !this.admits(this.party)) await this.party.ended;
    const party = (this.party ??= this.gather());
    party.members++;
    try {
      const session = await party.session;
      party.opened ??= { session, at: performance.now() };
      return await enclosingParties.run([...(enclosingParties.getStore() ?? []), party], work, session);
    } finally {
      if (--party.members === 0) await this.disband(party);
    }
  }

  /**
   * Writes go one at a time, and each ends its session. LevelDB's log then holds one batch, so damage
   * cannot drop an earlier batch and keep the manifest of a later one.
   */
  useToWrite<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const run = (): Promise<T> =>
      this.use((session) => {
        this.party!.admits = false;
        const result = this.writes.then(() => work(session));
        this.writes = result.catch(() => undefined);
        return result;
      });
    if (this.isNested()) return run();
    const result = this.outerWrites.then(run);
    this.outerWrites = result.catch(() => undefined);
    return result;
  }

  private isNested(): boolean {
    const { party } = this;
    return (
      party !== undefined && party.members > 0 && (enclosingParties.getStore()?.includes(party) ?? false)
    );
  }

  private admits(party: Party): boolean {
    const { opened } = party;
    if (party.admits && opened && performance.now() - opened.at > TURN_MS) {
      party.admits = !opened.session.othersWait();
    }
    return party.admits;
  }

  private gather(): Party {
    let end!: () => void;
    const ended = new Promise<void>((resolve) => (end = resolve));
    return { session: openSession(this.folder), members: 0, admits: true, ended, end };
  }

  private async disband(party: Party): Promise<void> {
    party.admits = false;
    try {
      await party.opened?.session.close();
    } finally {
      this.party = undefined;
      party.end();
    }
  }
}
