import { readLabels } from '../../../dist/core/corpus/labels.js';
import { readJudgedQueries } from '../../../dist/core/corpus/queries.js';
import { scoreQuery } from '../../../dist/core/evaluation/metrics.js';
import { PRESETS } from '../../../dist/plugins/presets.js';
import { embedderOption } from '../../../dist/plugins/text/embedding.js';
import { passageInContext } from '../../../dist/plugins/text/passages.js';
import { Workload } from '../speed/workload.js';

/** For each peer, the reciprocal rank of each test query. The peers get the engine's passages. */
export async function peerScores(data, flags) {
  const load = new Workload(data, flags);
  const [documents, queries, labels] = [
    await load.documents(),
    await readJudgedQueries(data),
    await readLabels(data),
  ];
  const { rankings } = await load.peer('hybrid', {
    embedder: await load.folderOf(embedderOption.default),
    reranker: await load.folderOf(PRESETS.default.search.reranker),
    queries: queries.map(({ text }) => text),
    documents: documents.map((document) => ({
      text: `${document.title} ${document.text}`,
      passages: document.passages.map((passage) => passageInContext(document, passage)),
      labels: labels.flatMap((label) => (label.document === document.id ? label.query : [])),
    })),
  });
  const scored = (ranks, query) =>
    scoreQuery(
      ranks.map((at) => documents[at].id),
      queries[query].grades,
    )['MRR@10'];
  return Object.fromEntries(Object.entries<any>(rankings).map(([name, lists]) => [name, lists.map(scored)]));
}
