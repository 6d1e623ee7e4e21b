import type { Document, Passage } from '../../core/contracts/documents.js';

/** Titles are repeated for every passage, so an overlong one must not multiply the work. */
const MAX_TITLE_CHARACTERS = 300;

export function shortTitle(title: string): string {
  return title.slice(0, MAX_TITLE_CHARACTERS);
}

/** The passage's title, unless that only repeats how its text begins. */
export function headingOf(passage: Passage): string {
  return passage.text.startsWith(passage.title) ? '' : passage.title;
}

/** A passage as a model should read it: after its document's title and its own heading. */
export function passageInContext(document: Document, passage: Passage): string {
  const titles = [document.title, headingOf(passage)].map(shortTitle);
  return [...titles, passage.text].filter(Boolean).join('. ');
}
