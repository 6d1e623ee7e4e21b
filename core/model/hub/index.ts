import { existsSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Report } from '../../contracts/events.js';
import { messageOf, PdmrError, throwIfAborted } from '../../errors.js';
import {
  cacheRoot,
  contentRevision,
  createPartial,
  isCommit,
  isWhole,
  publish,
  readIfPresent,
  refPath,
  revisionsOn,
  shortHash,
} from './cache.js';
import { downloadModel } from './download.js';
import { modelPathsIn, type ModelPaths } from './folder.js';

export { cacheRoot };

export interface ModelFiles extends ModelPaths {
  name: string;
  /** The hub's commit, or a hash of a folder's content. */
  revision: string;
  /** Where a copy of `folder` goes, relative to a cache root, for `extraCaches` to find it. */
  cachePath: string;
}

export interface ResolveOptions {
  report?: Report;
  signal?: AbortSignal;
  /** A `revision` returned earlier. It overrides the one in the name. */
  revision?: string;
  /** Read-only cache roots that are looked in first. */
  extraCaches?: string[];
}

const HUB_NAME = /^((?:\w[\w.-]*\/)?\w[\w.-]*)(?:@(.+))?$/;

/** Finds a model by hub id, `id@revision` or folder. It uses the network only for a model not yet cached. */
export async function resolveModel(name: string, options: ResolveOptions = {}): Promise<ModelFiles> {
  const [, id, namedRevision] = HUB_NAME.exec(name) ?? [];
  const folderShelf = `folder-${shortHash(name)}`;
  const hubShelf = id?.replace('/', '--');
  const revision = options.revision ?? namedRevision ?? 'main';
  const found = (root: string, shelf: string, commit: string): ModelFiles => ({
    name,
    revision: commit,
    cachePath: `${shelf}/${commit}`,
    ...modelPathsIn(resolve(root, shelf, commit)),
  });

  for (const root of options.extraCaches ?? []) {
    for (const shelf of hubShelf ? [folderShelf, hubShelf] : [folderShelf]) {
      const commit = revisionsOn(join(root, shelf)).find((held) => !isCommit(revision) || held === revision);
      if (commit) return found(root, shelf, commit);
    }
  }

  if (existsSync(name) && statSync(name).isDirectory()) {
    const paths = modelPathsIn(resolve(name));
    const hash = await contentRevision(paths);
    if (options.revision !== undefined && options.revision !== hash) {
      throw new PdmrError(
        'REBUILD_REQUIRED',
        `The model in ${name} has changed since the index used it. Restore it, or index again with --rebuild.`,
      );
    }
    return { name, revision: hash, cachePath: `${folderShelf}/${hash}`, ...paths };
  }
  if (!hubShelf) {
    throw new PdmrError(
      'UNSUPPORTED_MODEL',
      `The model ${JSON.stringify(name)} is neither a folder nor a hub id. Give a folder, or an id such as google/flan-t5-small.`,
    );
  }

  const shelf = join(cacheRoot(), hubShelf);
  const known = isCommit(revision) ? revision : readIfPresent(refPath(shelf, revision));
  if (known && isWhole(join(shelf, known))) return found(cacheRoot(), hubShelf, known);
  return found(cacheRoot(), hubShelf, await fetchInto(shelf, id, known ?? revision, options));
}

async function fetchInto(
  shelf: string,
  id: string,
  revision: string,
  options: ResolveOptions,
): Promise<string> {
  const { report, signal } = options;
  if (/^(1|true|yes|on)$/i.test(process.env.HF_HUB_OFFLINE ?? '')) {
    throw new PdmrError(
      'DOWNLOAD_FAILED',
      `The model ${id} is not cached and HF_HUB_OFFLINE is set. Unset it for one run, or give a folder.`,
    );
  }
  let partial: string | undefined;
  try {
    partial = await createPartial(cacheRoot());
    const commit = await downloadModel({ id, revision, folder: partial, report, signal });
    await publish(partial, join(shelf, commit));
    if (!isCommit(revision)) await writeFileAtomic(refPath(shelf, revision), commit);
    return commit;
  } catch (error) {
    throwIfAborted(signal);
    throw error instanceof PdmrError ? error : downloadFailure(id, error);
  } finally {
    if (partial) await rm(partial, { recursive: true, force: true });
  }
}

function downloadFailure(id: string, error: unknown): PdmrError {
  const { cause, path, syscall } = error as NodeJS.ErrnoException;
  // `fetch` says only "fetch failed", and gives the reason as the cause.
  const reason = messageOf(cause ?? error) || messageOf(error);
  const remedy =
    path || syscall
      ? `Make room in ${cacheRoot()}, or set HF_HOME to a writable folder`
      : 'Check the connection and HF_ENDPOINT';
  const message = `Could not download the model ${id}: ${reason.split('\n')[0]}. ${remedy}, then run the command again.`;
  return new PdmrError('DOWNLOAD_FAILED', message, { cause: error });
}
