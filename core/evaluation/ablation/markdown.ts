import type { AblationResult } from './summary.js';
import { captionOf, sectionsOf } from './tables.js';

/** A bracket alone is harmless, so intervals stay readable: only the `(` of a link needs escaping. */
const escape = (text: string): string =>
  text.replace(/[\s\p{Cc}]+/gu, ' ').replace(/[\\`*_<>&|~]|(?<=\])\(/g, '\\$&');

export function markdownReport(result: AblationResult): string {
  const line = (cells: string[]): string => `| ${cells.map(escape).join(' | ')} |`;
  const sections = sectionsOf(result).flatMap(({ heading, rows: [header, ...rows] }) => [
    `## ${escape(heading)}`,
    [header, header.map(() => '---'), ...rows].map(line).join('\n'),
  ]);
  return `${[`# ${escape(result.title)}`, escape(captionOf(result)), ...sections].join('\n\n')}\n`;
}
