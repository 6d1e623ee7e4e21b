import { existsSync } from 'node:fs';
import { type Lock, noIndex, Spool, type Store } from '../../storage/index.js';
import type { Label } from '../contracts/documents.js';
import type { IndexResult } from '../contracts/engine.js';
import type { Report } from '../contracts/events.js';
import { PdmrError, throwIfAborted } from '../errors.js';
import type { Pipeline } from '../plugin-host/pipeline.js';
import { Catalog } from './catalog.js';
import { Changes } from './changes.js';
import { Committer } from './commit.js';
import type { Corpus } from './corpus.js';
import { type Job, Planner } from './jobs.js';
import { LabelImport, loadLabels } from './label-import.js';
import { type CorpusState, type Setup, stateOf } from './records.js';
import { reviewSettings, setupOf } from './settings-change.js';
import { type Ingest, Staging } from './staging.js';

export interface IngestRequest {
  /** Finds what changed. */
  gather?: (changes: Changes) => void | Promise<void>;
  needsIndex?: boolean;
  /** Look at every document's stages, which takes time in proportion to the corpus. */
  checksAll?: boolean;
  labels?: (string | Label)[];
  replaceLabels?: boolean;
  dryRun?: boolean;
  signal?: AbortSignal;
}

export interface IngestContext {
  corpus: Corpus;
  pipelineFor(setup: Setup | undefined): Pipeline;
  rebuild: boolean;
  report: Report;
}

const LARGE_CHANGE = 100;

interface Plan {
  ingest: Ingest;
  state: CorpusState | undefined;
  jobs: Job[];
  setup: Setup;
}

export function lockForIngest(store: Store, report: Report, signal?: AbortSignal): Promise<Lock> {
  const message = 'Waiting for another change to this index to finish.';
  return store.lock('ingest', { signal, onWait: () => report({ type: 'notice', level: 'info', message }) });
}

/** Reads and checks all input. It writes nothing to the index. */
async function makePlan(context: IngestContext, request: IngestRequest, contents: Spool): Promise<Plan> {
  const { corpus, report } = context;
  const { store } = corpus;
  const { state, catalog, isTrained } = store.exists()
    ? await store.read((view) => {
        const state = stateOf(view.manifest);
        return {
          state,
          catalog: state && corpus.catalogOf(view, state),
          isTrained: Boolean(view.manifest.training),
        };
      })
    : {};
  if (!state && request.needsIndex) throw noIndex(store.folder);
  const pipeline = context.pipelineFor(state?.setup);
  const redone = state && reviewSettings(state, pipeline, isTrained!, context.rebuild);
  const given = await loadLabels(request.labels ?? []);

  const changes = new Changes(catalog ?? new Catalog(), state?.setup.sources ?? [], contents);
  await request.gather?.(changes);
  const labels = new LabelImport(store, changes, request.replaceLabels ?? false);
  await labels.match(given);
  const planner = new Planner(pipeline, state, labels);
  const jobs = planner.plan(changes, request.checksAll ?? false);
  if (redone) report({ type: 'notice', level: 'info', message: redone });
  const ingest = { store, pipeline, changes, labels, planner, report, signal: request.signal };
  return { ingest, state, jobs, setup: setupOf(pipeline, changes.sources) };
}

function hasWork({ ingest, state, jobs, setup }: Plan): boolean {
  const { changes, labels, planner } = ingest;
  if (!state || planner.restages || jobs.length + changes.removed.size + labels.orphans.length > 0)
    return true;
  return JSON.stringify(setup) !== JSON.stringify(state.setup) || state.guides.some(({ active }) => !active);
}

async function prepareGuides({ jobs, ingest }: Plan): Promise<void> {
  for (const active of ingest.pipeline.guides) {
    if (jobs.some(({ guides }) => guides.includes(active))) await active.guide.prepare?.();
  }
}

async function carryOut(corpus: Corpus, { ingest, state, jobs, setup }: Plan): Promise<void> {
  const spool = Spool.resumable(ingest.store.folder);
  try {
    const staging = new Staging(ingest, spool, jobs);
    await staging.run();
    await new Committer(corpus, ingest, staging, setup).run(state);
    spool.discard();
  } catch (error) {
    const isCostly = ingest.pipeline.records.some(({ costly }) => costly);
    const isPluginFault = error instanceof PdmrError && error.code !== 'ABORTED';
    if (ingest.signal?.aborted || (isPluginFault && isCostly)) spool.keep();
    else spool.discard();
    throw error;
  }
}

/** Plans, stages and commits one change to the corpus. Until it commits, a failure leaves the index as it was. */
export async function runIngest(context: IngestContext, request: IngestRequest): Promise<IndexResult> {
  const { corpus, report } = context;
  const { store } = corpus;
  throwIfAborted(request.signal);
  store.assertUsable();
  const isNewFolder = !existsSync(store.folder);
  let lock =
    store.exists() && !request.dryRun ? await lockForIngest(store, report, request.signal) : undefined;
  const contents = Spool.temporary(lock && store.folder);
  try {
    let plan = await makePlan(context, request, contents);
    if (!request.dryRun && hasWork(plan)) {
      await prepareGuides(plan);
      if (!lock) {
        // Only now is the folder made, and another process may have been quicker.
        lock = await lockForIngest(store, report, request.signal);
        if (store.lastCommit() > 0) plan = await makePlan(context, request, contents);
      }
      await carryOut(corpus, plan);
      await store.tidy(plan.jobs.length < LARGE_CHANGE ? 'small change' : 'large change');
    }
    const { changes, labels } = plan.ingest;
    const hasLabels = request.replaceLabels || (request.labels?.length ?? 0) > 0;
    return { ...changes.summary(), ...(hasLabels && { labels: labels.result }) };
  } catch (error) {
    if (lock && isNewFolder) store.removeIfUnused();
    throw error;
  } finally {
    contents.discard();
    await lock?.release();
  }
}
