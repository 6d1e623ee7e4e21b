import type { ProgressEvent, Report } from '../../index.js';
import { count, duration, size } from './format.js';
import { clearStatus, say, showStatus } from './terminal.js';

const REDRAW_MS = 100;
const LOG_EVERY_MS = 10_000;
const BAR_WIDTH = 16;

interface Progress {
  text: string;
  /** From 0 to 1, where the total is known. */
  share?: number;
}

/** Shows progress on stderr: a bar on a terminal, and a plain line now and then anywhere else. */
export function createProgressReporter(): Report {
  const terminal = process.stderr.isTTY && process.env.TERM !== 'dumb';
  let shownAt = Date.now();
  let download = '';

  const show = ({ text, share }: Progress): void => {
    if (terminal && share === 1) return clearStatus();
    if (Date.now() - shownAt < (terminal ? REDRAW_MS : LOG_EVERY_MS)) return;
    shownAt = Date.now();
    if (terminal) showStatus(share === undefined ? text : `${bar(share)} ${text}`);
    else say(text);
  };

  return (event) => {
    switch (event.type) {
      case 'notice':
        return say(event.level === 'warning' ? `Warning: ${event.message}` : event.message);
      case 'plan': {
        const resumed = event.firstStep > 0 ? `, going on from step ${event.firstStep}` : '';
        shownAt = 0; // The first step shows at once.
        const { budgetSeconds, steps } = event;
        const extent =
          budgetSeconds === undefined ? count(steps, 'step') : `up to ${duration(budgetSeconds)}`;
        return say(`Training for ${extent} on ${event.device}${resumed}.`);
      }
      case 'checkpoint':
        return event.finished ? clearStatus() : say(`Saved a checkpoint at step ${event.step}.`);
      case 'download':
        if (download !== event.model) say(`Downloading ${event.model}. This happens once.`);
        download = event.model;
        return show(progressOf(event));
      default:
        return show(progressOf(event));
    }
  };
}

function progressOf(event: Extract<ProgressEvent, { type: 'download' | 'work' | 'step' }>): Progress {
  if (event.type === 'download') {
    const { file, bytes, totalBytes } = event;
    return { text: `${file}: ${size(bytes)} of ${size(totalBytes)}`, share: bytes / totalBytes };
  }
  if (event.type === 'work') {
    const { task, done, total } = event;
    return total
      ? { text: `${task}: ${done} of ${total}`, share: done / total }
      : { text: `${task}: ${done}` };
  }
  const { step, steps, loss, examplesPerSecond, secondsLeft } = event;
  return {
    text: `step ${step}/${steps}, loss ${loss.toFixed(3)}, ${examplesPerSecond.toFixed(0)} examples/s, ${duration(secondsLeft)} left`,
    share: step / steps,
  };
}

function bar(share: number): string {
  const filled = Math.min(BAR_WIDTH, Math.floor(share * BAR_WIDTH));
  return `[${'='.repeat(filled).padEnd(BAR_WIDTH)}]`;
}
