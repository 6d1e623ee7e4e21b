import { createHash } from 'node:crypto';

/** Names a record that has no id by what it says, so that other rows can come and go. */
export function contentId(title: string, text: string): string {
  return createHash('sha256').update(`${title.length}:${title}`).update(text).digest('hex').slice(0, 16);
}
