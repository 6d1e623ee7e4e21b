import type { Passage } from '../../core/contracts/documents.js';
import type { OptionSpec } from '../../core/contracts/plugin.js';
import type { IdentifierPart, SegmentedDocument } from '../../core/contracts/stages.js';
import { leadingText } from '../text/words.js';

export function tokenLimit(what: string, tokens: number): OptionSpec<number> {
  return {
    description: `The most tokens taken from ${what}.`,
    default: tokens,
    integer: true,
    min: 1,
    max: 64,
  };
}

export function passagePart(passage: Passage, maxTokens: number): IdentifierPart {
  return { text: passage.title.trim() || leadingText(passage.text, maxTokens), maxTokens };
}

/** The title; failing that, how the document begins; failing that, its id. */
export function documentName({ id, title, passages: [first] }: SegmentedDocument): string {
  return title.trim() || first.title.trim() || leadingText(first.text, 12) || id;
}
