import { createHash } from 'node:crypto';
import { open, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Report } from '../../contracts/events.js';
import { PdmrError } from '../../errors.js';
import { isCommit } from './cache.js';
import { CONFIG, digestOfFiles, SHARD_INDEX, shardNames, TOKENIZER, WEIGHTS } from './folder.js';

const MAX_REDIRECTS = 5;
const DEFAULT_STALL_SECONDS = 30;
const REPORT_EVERY_MS = 100;

export interface Download {
  id: string;
  revision: string;
  /** An empty folder that receives the files. */
  folder: string;
  report?: Report;
  signal?: AbortSignal;
}

interface Reply {
  response: Response;
  commit: string | null;
  etag: string | null;
}

/** Fetches and verifies a model's files, all from one commit, and returns that commit. */
export async function downloadModel(download: Download): Promise<string> {
  const { id, revision, folder } = download;
  const commit = await downloadFile(download, CONFIG);
  if (!commit) {
    throw new PdmrError(
      'DOWNLOAD_FAILED',
      `The hub has no model ${id} at revision ${revision}. Check the name, or give a folder as ./PATH.`,
    );
  }

  const pinned = { ...download, revision: commit };
  const require = async (file: string): Promise<void> => {
    if (await downloadFile(pinned, file)) return;
    const lacking = file === SHARD_INDEX ? WEIGHTS : file;
    throw new PdmrError('UNSUPPORTED_MODEL', `The model ${id} has no ${lacking}. Choose one that has.`);
  };
  await require(TOKENIZER);
  if (!(await downloadFile(pinned, WEIGHTS))) {
    await require(SHARD_INDEX);
    for (const shard of shardNames(folder)) await require(shard);
  }
  return commit;
}

/** Resolves to the file's commit, or to `undefined` where the hub has no such file. */
async function downloadFile(download: Download, file: string): Promise<string | undefined> {
  const { id, revision, folder, report, signal } = download;
  const endpoint = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/$/, '');
  const urlAt = (ref: string): URL => new URL(`${endpoint}/${id}/resolve/${encodeURIComponent(ref)}/${file}`);

  const stallSeconds = Number(process.env.HF_HUB_DOWNLOAD_TIMEOUT) || DEFAULT_STALL_SECONDS;
  const stop = new AbortController();
  const stall = setTimeout(() => stop.abort(new Error(`no data for ${stallSeconds} s`)), stallSeconds * 1000);
  try {
    const either = signal ? AbortSignal.any([signal, stop.signal]) : stop.signal;
    // Some mirrors give the commit and the checksum only in reply to HEAD.
    const head = await request('HEAD', urlAt(revision), either);
    const { status } = head.response;
    if (status === 404) return undefined;
    if (status === 401 || status === 403) {
      throw new PdmrError(
        'DOWNLOAD_FAILED',
        `The hub refused the model ${id} (HTTP ${status}). Check the name; a private or gated model needs HF_TOKEN.`,
      );
    }
    if (status !== 200) throw new Error(`HTTP ${status} for ${file}`);
    const commit = isCommit(revision) ? revision : head.commit;
    if (!commit || !isCommit(commit)) throw new Error('the server named no commit');

    stall.refresh();
    const { response } = await request('GET', urlAt(commit), either);
    if (response.status !== 200) throw new Error(`HTTP ${response.status} for ${file}`);

    const path = join(folder, file);
    const totalBytes = Number(response.headers.get('content-length'));
    let bytes = 0;
    let reportedAt = 0;
    const output = await open(path, 'wx');
    try {
      for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
        await output.appendFile(chunk);
        stall.refresh();
        bytes += chunk.length;
        if (bytes >= totalBytes || Date.now() - reportedAt < REPORT_EVERY_MS) continue;
        reportedAt = Date.now();
        report?.({ type: 'download', model: id, file, bytes, totalBytes });
      }
      await output.sync();
    } finally {
      await output.close();
    }
    await verify(path, file, head.etag);
    report?.({ type: 'download', model: id, file, bytes, totalBytes: bytes });
    return commit;
  } finally {
    clearTimeout(stall);
    stop.abort(); // Frees the connection of a reply whose body was not read.
  }
}

/** Follows redirects by hand, since the hub puts the commit and the checksum on the redirect. */
async function request(method: 'HEAD' | 'GET', start: URL, signal: AbortSignal): Promise<Reply> {
  let url = start;
  let commit: string | null = null;
  let linkedEtag: string | null = null;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const headers = new Headers({ 'accept-encoding': 'identity', 'user-agent': 'pdmr-engine' });
    const token = process.env.HF_TOKEN?.trim();
    if (token && url.origin === start.origin) {
      // Checked here because the error of `Headers` would quote the token.
      if (!/^[!-~]+$/.test(token)) throw new Error('HF_TOKEN holds characters that no token has');
      headers.set('authorization', `Bearer ${token}`);
    }
    const response = await fetch(url, { method, headers, signal, redirect: 'manual' });
    commit ??= response.headers.get('x-repo-commit');
    linkedEtag ??= response.headers.get('x-linked-etag');
    const location = response.headers.get('location');
    if (!location || response.status < 300 || response.status >= 400) {
      return { response, commit, etag: linkedEtag ?? response.headers.get('etag') };
    }
    await response.body?.cancel();
    url = new URL(location, url);
  }
  throw new Error('too many redirects');
}

/** The hub's etag is the SHA-256 of a large file and the git blob id of a small one. */
async function verify(path: string, file: string, etag: string | null): Promise<void> {
  const expected = etag?.match(/^(?:W\/)?"?([0-9a-f]{40}|[0-9a-f]{64})"?$/)?.[1];
  if (!expected) throw new Error(`the server gave no checksum for ${file}`);
  const hash =
    expected.length === 64
      ? createHash('sha256')
      : createHash('sha1').update(`blob ${(await stat(path)).size}\0`);
  if ((await digestOfFiles([path], hash)) !== expected)
    throw new Error(`${file} does not match its checksum`);
}
