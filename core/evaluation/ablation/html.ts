import type { AblationResult, Estimate } from './summary.js';
import { captionOf, sectionsOf, withInterval, type Section } from './tables.js';

const STYLE = `
:root { color-scheme: light dark; --ink: #1f6feb; --rule: #8884 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 80rem; margin: 2rem auto; padding: 0 1rem }
.plots { display: flex; flex-wrap: wrap; gap: 1rem 2rem }
figure { margin: 0; flex: 1 1 30rem; max-width: 36rem }
figcaption { font-weight: 600 }
svg text { fill: currentColor; font-size: 12px }
svg line { stroke: var(--rule) }
svg .zero { stroke: currentColor }
svg .interval { stroke: var(--ink); stroke-width: 2 }
svg circle { fill: var(--ink) }
.table { overflow-x: auto }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: 0.25rem 0.6rem; border-bottom: 1px solid var(--rule); text-align: left }
td { white-space: nowrap }`;

const [LEFT, RIGHT, WIDTH, ROW] = [180, 500, 520, 24];
const LABEL_CHARACTERS = 27;

const escape = (text: string): string =>
  text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

/** Round percentages that span the values and zero. */
function ticksOver(values: number[]): number[] {
  const [low, high] = [Math.min(0, ...values) * 100, Math.max(0.01, ...values) * 100];
  const step = [0.5, 1, 2, 5, 10, 20].find((size) => (high - low) / size <= 6) ?? 50;
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
}

/** A dot and its interval for each row. */
function plot(caption: string, rows: { name: string; estimate?: Estimate }[]): string {
  const values = rows.flatMap(({ estimate }) => estimate?.interval ?? []);
  if (values.length === 0) return '';
  const ticks = ticksOver(values);
  const x = (percent: number): string =>
    (LEFT + ((percent - ticks[0]) / (ticks.at(-1)! - ticks[0])) * (RIGHT - LEFT)).toFixed(1);
  const height = rows.length * ROW;
  const axis = ticks.map(
    (tick) =>
      `<line class="${tick === 0 ? 'zero' : 'tick'}" x1="${x(tick)}" x2="${x(tick)}" y2="${height}"/><text x="${x(tick)}" y="${height + 16}" text-anchor="middle">${tick}</text>`,
  );
  const marks = rows.map(({ name, estimate }, index) => {
    const y = (index + 0.5) * ROW;
    const short = name.length > LABEL_CHARACTERS ? `${name.slice(0, LABEL_CHARACTERS)}…` : name;
    const label = `<text x="${LEFT - 10}" y="${y + 4}" text-anchor="end">${escape(short)}</text>`;
    if (!estimate) return label;
    const [from, to, at] = [...estimate.interval, estimate.mean].map((value) => x(100 * value));
    const tooltip = `<title>${escape(name)}: ${withInterval(estimate)}</title>`;
    return `<g>${tooltip}${label}<line class="interval" x1="${from}" x2="${to}" y1="${y}" y2="${y}"/><circle cx="${at}" cy="${y}" r="4"/></g>`;
  });
  const svg = `<svg viewBox="0 0 ${WIDTH} ${height + ROW}" role="img" aria-label="${escape(caption)}">${axis.join('')}${marks.join('')}</svg>`;
  return `<figure><figcaption>${escape(caption)}</figcaption>${svg}</figure>`;
}

function sectionHtml({ heading, ranking, cells, rows: [header, ...rows] }: Section): string {
  const plots = (['R@1', 'MRR@10'] as const).flatMap((metric) => [
    plot(
      metric,
      cells.map(({ name, figures }) => ({ name, estimate: figures[ranking]?.[metric] })),
    ),
    plot(
      `Δ ${metric} from ${cells[0].name}`,
      cells.map(({ name, figures }) => ({ name, estimate: figures[ranking]?.[metric]?.difference })),
    ),
  ]);
  const row = (tag: string, texts: string[]): string =>
    `<tr>${texts.map((text) => `<${tag}>${escape(text)}</${tag}>`).join('')}</tr>`;
  return `<h2>${escape(heading)}</h2>
<div class="plots">${plots.join('\n')}</div>
<div class="table"><table>${row('th', header)}\n${rows.map((texts) => row('td', texts)).join('\n')}</table></div>`;
}

/** One file that loads nothing and runs no script. */
export function htmlReport(result: AblationResult): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${escape(result.title)}</title>
<style>${STYLE}</style>
<h1>${escape(result.title)}</h1>
<p>${escape(captionOf(result))}</p>
${sectionsOf(result).map(sectionHtml).join('\n')}
</html>
`;
}
