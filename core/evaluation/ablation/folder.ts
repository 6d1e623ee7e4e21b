import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { StorageError, Store, type Lock } from '../../../storage/index.js';
import { messageOf, PdmrError } from '../../errors.js';

const LOCKS = '.locks';

/** An ablation's output folder. Several processes may work in it at once. */
export class OutputFolder {
  private constructor(readonly root: string) {}

  static async open(root: string): Promise<OutputFolder> {
    try {
      await mkdir(root, { recursive: true });
      const names = await readdir(root);
      if (names.length > 0 && !names.includes(LOCKS)) {
        throw new PdmrError(
          'BAD_USAGE',
          `${root} is not empty and holds no ablation. Name a new or empty folder.`,
        );
      }
      await mkdir(join(root, LOCKS), { recursive: true });
    } catch (cause) {
      throw cause instanceof PdmrError ? cause : unwritable(root, cause);
    }
    return new OutputFolder(root);
  }

  path(name: string): string {
    return join(this.root, name);
  }

  async readJson<Value>(name: string): Promise<Value | undefined> {
    if (!existsSync(this.path(name))) return undefined;
    try {
      return JSON.parse(await readFile(this.path(name), 'utf8')) as Value;
    } catch (cause) {
      throw new PdmrError(
        'BAD_INPUT',
        `Cannot read ${this.path(name)}. Delete it, and its run will be redone.`,
        { cause },
      );
    }
  }

  async write(name: string, text: string): Promise<void> {
    try {
      await mkdir(dirname(this.path(name)), { recursive: true });
      await writeFileAtomic(this.path(name), text);
    } catch (cause) {
      throw unwritable(this.root, cause);
    }
  }

  remove(name: string): Promise<void> {
    return rm(this.path(name), { recursive: true, force: true });
  }

  /** Waits for any other process that holds the name. */
  async inTurn<Result>(name: string, work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const lock = await this.locks(name).lock('ingest', { signal });
    return work().finally(() => lock.release());
  }

  /** Nothing, if another process holds the name. */
  async claim(name: string): Promise<Lock | undefined> {
    try {
      return await this.locks(name).lock('training');
    } catch (error) {
      if (error instanceof StorageError && error.code === 'INDEX_BUSY') return undefined;
      throw error;
    }
  }

  /** An empty store, for its locks: they die with their process. */
  private locks(name: string): Store {
    return new Store(join(this.root, LOCKS, name));
  }
}

function unwritable(root: string, cause: unknown): PdmrError {
  return new PdmrError(
    'WRITE_FAILED',
    `Could not write to ${root} (${messageOf(cause)}). Name a writable folder.`,
    { cause },
  );
}
