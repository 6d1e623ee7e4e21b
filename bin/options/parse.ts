import { PdmrError } from '../../index.js';

const DURATION = /^(?:(\d+(?:\.\d+)?)h)?(?:(\d+(?:\.\d+)?)m)?(?:(\d+(?:\.\d+)?)s)?$/;

/** The seconds in `90s`, `5m` or `1h30m`. A bare number is refused, since it could mean any of the three. */
export function parseDuration(text: string): number {
  const [, hours = 0, minutes = 0, seconds = 0] = DURATION.exec(text) ?? [];
  const total = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  if (total > 0 && Number.isFinite(total)) return total;
  throw new PdmrError('BAD_USAGE', `--budget ${text} is not a length of time. Write it as 90s, 5m or 1h30m.`);
}

export function splitAssignment(flag: string, text: string): [key: string, value: string] {
  const at = text.indexOf('=');
  if (at < 1) throw new PdmrError('BAD_USAGE', `${flag} ${text} is incomplete. Write it as KEY=VALUE.`);
  return [text.slice(0, at), text.slice(at + 1)];
}

export function parseFilter(assignments: string[]): Record<string, string[]> {
  const filter = new Map<string, string[]>();
  for (const [key, value] of assignments.map((text) => splitAssignment('--filter', text))) {
    filter.set(key, [...(filter.get(key) ?? []), value]);
  }
  return Object.fromEntries(filter);
}
