import { defineTable, type Store } from '../../storage/index.js';
import { REPLACED, restoreMarker, salvage, type Salvage } from '../../storage/salvage.js';
import { verifyFiles } from '../../storage/verify.js';
import type { CheckResult } from '../contracts/engine.js';
import type { Report } from '../contracts/events.js';
import { checkCorpus, findProblems } from './check.js';
import { lockForIngest } from './ingest.js';
import { CatalogRebuild, DERIVED_TABLES } from './rebuild.js';
import { CACHE, DOCUMENTS, FIT, LABELS, PASSAGES, SETUP, type Setup, stateOf, TEXTS } from './records.js';
import { counted } from './wording.js';

export interface RepairContext {
  store: Store;
  report: Report;
  /** For an index that has lost its own. */
  defaultSetup(): Setup;
  /** Runs the plugins on whatever lacks their output. */
  restage(): Promise<unknown>;
}

interface Outcome {
  repaired: string[];
  lost: string[];
}

const CORPUS_TABLES = new Set(
  [SETUP, DOCUMENTS, TEXTS, LABELS, FIT, PASSAGES, ...DERIVED_TABLES].map(({ name }) => name),
);
const isTrainingTable = (name: string): boolean => !CORPUS_TABLES.has(name) && name !== CACHE.name;

function missingFrom(table: string, { manifest, found }: Salvage): number {
  return (manifest?.tables[table]?.count ?? 0) - (found[table]?.count ?? 0);
}

async function mendTraining({ store }: RepairContext, found: Salvage, { lost }: Outcome): Promise<void> {
  const { manifest, damagedTables } = found;
  const filesAreSound = manifest !== undefined && (await verifyFiles(manifest, store.files)).length === 0;
  if (filesAreSound && ![...damagedTables].some(isTrainingTable)) return;
  const tables = Object.keys(found.found).filter(isTrainingTable);
  for (const name of tables) await found.store.clear(defineTable(name));
  await found.store.write((tx) => tx.update({ training: null, files: [] }));
  if (manifest ? manifest.training : tables.length > 0)
    lost.push('the trained model: run "pdmr-engine train"');
}

async function mendCorpus(
  context: RepairContext,
  found: Salvage,
  { repaired, lost }: Outcome,
): Promise<void> {
  const { store, manifest, damagedTables, lostCommits } = found;
  const old = manifest && stateOf(manifest);
  const isDamaged = [...damagedTables].some((name) => CORPUS_TABLES.has(name));
  if (old && !isDamaged && (await store.read((view) => checkCorpus(store, view))).length === 0) return;
  const copy = await store.read((view) => view.get(SETUP, 0));
  const setup = lostCommits > 0 ? (copy ?? old?.setup) : (old?.setup ?? copy);
  if (!setup) lost.push('the settings and the list of sources: give them to "pdmr-engine index" again');
  const rebuild = new CatalogRebuild(store, old, lostCommits === 0);
  await rebuild.run(setup ?? context.defaultSetup());

  const kept = await store.read((view) => stateOf(view.manifest)!.counts.documents);
  repaired.push(`the catalog, passages, identifiers and guides of ${counted(kept, 'document')}`);
  for (const loss of rebuild.lost) lost.push(loss);
  const named = (prefix: RegExp): number => rebuild.lost.filter((loss) => prefix.test(loss)).length;
  const documents = (old?.counts.documents ?? 0) - kept - named(/^(the )?document/);
  if (documents > 0) lost.push(`${counted(documents, 'document')} whose ids are lost too`);
  const labelled = missingFrom(LABELS.name, found) - named(/^labels/);
  if (labelled > 0) lost.push(`the labels of ${counted(labelled, 'document')} whose ids are lost too`);
}

async function mend(context: RepairContext, found: Salvage, outcome: Outcome): Promise<boolean> {
  const { repaired, lost } = outcome;
  const { manifest, lostCommits } = found;
  if (!manifest) lost.push('the manifest, so documents and labels may be missing without a trace');
  else if (lostCommits > 0) lost.push(`changes made in the last ${counted(lostCommits, 'commit')}`);
  const cached = missingFrom(CACHE.name, found);
  if (cached > 0) lost.push(`${counted(cached, 'cached plugin result')}, which will be made again`);
  repaired.push('the database, from its intact records');
  await mendTraining(context, found, outcome);
  await mendCorpus(context, found, outcome);
  return lost.length > 0 && found.damagedTables.size > 0;
}

/** Rebuilds what can be derived, and lists what cannot. `problems` holds what is still wrong afterwards. */
export async function repair(context: RepairContext): Promise<CheckResult> {
  const { store, report } = context;
  const outcome: Outcome = { repaired: [], lost: [] };
  if (await restoreMarker(store)) outcome.repaired.push('the format marker');
  let problems = await findProblems(store);
  if (problems.length > 0) {
    const training = await store.lock('training');
    try {
      const ingest = await lockForIngest(store, report);
      let keepsOld = false;
      await salvage(store, async (found) => (keepsOld = await mend(context, found, outcome))).finally(() =>
        ingest.release(),
      );
      // Told now, since a plugin may yet fail and take the result with it.
      if (outcome.lost.length > 0) {
        const kept = keepsOld
          ? ` The old database is kept in the index as ${REPLACED}, which you may delete.`
          : '';
        const message = `Some data could not be recovered, starting with ${outcome.lost[0]}.${kept}`;
        report({ type: 'notice', level: 'warning', message });
      }
      await store.files.removeExcept([]);
      await context.restage();
    } finally {
      await training.release();
    }
    problems = await findProblems(store);
  }
  return { ok: problems.length === 0, problems, ...outcome };
}
