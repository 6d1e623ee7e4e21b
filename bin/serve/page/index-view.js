/** @import { Status } from '../responses.js' */
import { counted, html, svg } from './dom.js';

const CHART_HEIGHT = 220;
const MARGIN = { left: 36, right: 16, top: 12, bottom: 26 };

/** @param {number} value */
const number = (value) => value.toLocaleString('en', { maximumFractionDigits: 2 });

/** @param {number} bytes */
function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return `${number(Number((bytes / 1000 ** power).toPrecision(3)))} ${['B', 'kB', 'MB', 'GB'][power]}`;
}

/** Round numbers from 0 that reach `top` in at most five steps. @param {number} top */
function ticks(top) {
  const unit = 10 ** Math.floor(Math.log10(top / 5));
  const step = unit * ([1, 2, 5].find((factor) => 5 * factor * unit >= top) ?? 10);
  return Array.from({ length: Math.ceil(top / step) + 1 }, (_, i) => i * step);
}

/** @param {NonNullable<Status['training']>} training @param {number} width */
function lossCurve({ curve, steps }, width) {
  const losses = ticks(curve.reduce((top, [, loss]) => Math.max(top, loss), 0.05));
  const x = (/** @type {number} */ step) =>
    MARGIN.left + (step / steps) * (width - MARGIN.left - MARGIN.right);
  const y = (/** @type {number} */ loss) =>
    MARGIN.top + (1 - loss / losses[losses.length - 1]) * (CHART_HEIGHT - MARGIN.top - MARGIN.bottom);
  const [[firstStep, firstLoss], [lastStep, lastLoss]] = [curve[0], curve[curve.length - 1]];
  const points = curve.map(([step, loss]) => `${x(step)},${y(loss)}`).join(' ');
  const label = `Loss by step, from ${number(firstLoss)} to ${number(lastLoss)}`;
  return svg(
    'svg',
    { class: 'curve', viewBox: `0 0 ${width} ${CHART_HEIGHT}`, role: 'img', 'aria-label': label },
    losses.flatMap((loss) => [
      svg('line', { x1: x(0), x2: x(steps), y1: y(loss), y2: y(loss) }),
      svg('text', { x: x(0) - 8, y: y(loss) + 4, 'text-anchor': 'end' }, number(loss)),
    ]),
    ticks(steps)
      .filter((step) => step <= steps && Number.isInteger(step))
      .map((step) => svg('text', { x: x(step), y: CHART_HEIGHT - 6, 'text-anchor': 'middle' }, number(step))),
    svg('polygon', { points: `${x(firstStep)},${y(0)} ${points} ${x(lastStep)},${y(0)}` }),
    svg('polyline', { points }),
    svg('circle', { cx: x(lastStep), cy: y(lastLoss), r: 3.5 }),
  );
}

/** @param {string[][]} pairs */
function facts(pairs, kind = 'pairs') {
  const rows = pairs.map(([name, value]) => html('div', {}, html('dt', {}, name), html('dd', {}, value)));
  return html('dl', { class: kind }, rows);
}

/** @param {string} title @param {import('./dom.js').Child[]} content */
const panel = (title, ...content) => html('section', { class: 'panel' }, html('h2', {}, title), content);

/** @param {string} text */
const note = (text) => html('p', { class: 'muted' }, text);

/** @param {Status['training']} training @param {number} width */
function trainingPanel(training, width) {
  if (!training) return panel('Training loss', note('The model has not been trained.'));
  const { step, steps, examples, curve } = training;
  const progress = `Step ${number(step)} of ${number(steps)} in the latest run; ${counted(examples, 'example')} in all.`;
  return panel('Training loss', note(progress), curve.length > 0 && lossCurve(training, width));
}

/** @param {NonNullable<Status['training']>['weights']} weights */
function weightsPanel({ guides, model, fittedOn }) {
  const pairs = [...Object.entries(guides), /** @type {const} */ (['model', model])];
  return panel(
    'Ranking weights',
    facts(pairs.map(([name, weight]) => [name, number(weight)])),
    note(
      fittedOn > 0 ? `Fitted on ${number(fittedOn)} held-back queries.` : 'Labelled queries would fit these.',
    ),
  );
}

/** @param {Status} status @param {number} width The room for the chart, in pixels. */
export function indexView(
  { documents, passages, untrained, labels, bytes, sources, settings, training },
  width,
) {
  const { preset, backbone, guides, ...stages } = settings;
  const counts = Object.entries({
    Documents: documents,
    Passages: passages,
    Untrained: untrained,
    Labels: labels,
  });
  return html(
    'div',
    {},
    facts([...counts.map(([name, count]) => [name, number(count)]), ['On disk', size(bytes)]], 'tiles'),
    untrained > 0 &&
      html(
        'p',
        { class: 'notice' },
        `Only the guides know ${counted(untrained, 'document')}. To teach the model, run `,
        html('code', {}, 'pdmr-engine train'),
      ),
    trainingPanel(training, width),
    html(
      'div',
      { class: 'panels' },
      panel(
        'Settings',
        facts([
          ...Object.entries({ preset, backbone }),
          ...Object.entries(stages).map(([stage, { name }]) => [stage, name]),
          ['guides', guides.map(({ name }) => name).join(', ') || 'none'],
        ]),
      ),
      training && weightsPanel(training.weights),
      sources.length > 0 &&
        panel(
          'Sources',
          facts(sources.map(({ name, documents }) => [name || '.', counted(documents, 'document')])),
        ),
    ),
  );
}
