import type { Explanation, SearchHit } from '../../index.js';
import { excerpt, wrap } from './format.js';

const PASSAGE_CHARACTERS = 480;
const TITLE_CHARACTERS = 300;
const INDENT = '   ';

/** An excerpt is one paragraph, so a Markdown heading in it becomes a lead-in. */
function withLeadIns(text: string): string {
  return text.replace(/^#{1,6} (.*)$/gm, (_, heading: string) =>
    /[:?!.]$/.test(heading) ? heading : `${heading}:`,
  );
}

export function hitLines(hits: SearchHit[]): string[] {
  const width = Math.max(40, Math.min(process.stdout.columns || 100, 100) - INDENT.length);
  return hits.flatMap(({ id, title, score, passage, explanation }, rank) => [
    ...(rank > 0 ? [''] : []),
    `${rank + 1}. ${title.trim() ? excerpt(title, TITLE_CHARACTERS) : id}`,
    ...[
      ...wrap(excerpt(withLeadIns(passage.text), PASSAGE_CHARACTERS), width),
      `identifier: ${passage.identifier}`,
      `id: ${id}  score: ${score.toFixed(3)}`,
      ...(explanation ? explanationLines(explanation) : []),
    ].map((line) => INDENT + line),
  ]);
}

function explanationLines({ guides, model }: Explanation): string[] {
  const share = (name: string, weight: number, score: number): string =>
    `${name}: ${weight.toFixed(3)} × ${score.toFixed(3)} = ${(weight * score).toFixed(3)}`;
  const choice = ({ text, probability }: { text: string; probability: number }): string =>
    `"${excerpt(text, 60)}" ${(probability * 100).toFixed(1)}%`;

  const lines = guides.map(({ name, weight, score }) => share(name, weight, score));
  if (!model) return lines;
  const untrained = model.path.length === 0 ? ' (no path through the trie)' : '';
  return [
    ...lines,
    share('model', model.weight, model.logProb) + untrained,
    ...model.path.map((step) => {
      const others = step.alternatives.map(choice).join(', ');
      return `  → ${choice(step)}${others && `, against ${others}`}`;
    }),
  ];
}

/** One query's lines of a TREC run. Its fields are split at white space, so ids have theirs percent-encoded. */
export function trecLines(
  queryId: string,
  hits: { id: string; score: number }[],
  tag = 'pdmr-engine',
): string[] {
  const field = (id: string): string => id.replace(/[\s\p{Cc}]/gu, encodeURIComponent);
  return hits.map(({ id, score }, rank) => `${field(queryId)} Q0 ${field(id)} ${rank + 1} ${score} ${tag}`);
}
