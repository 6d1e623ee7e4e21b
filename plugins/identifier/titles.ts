import type { Plugin } from '../../core/contracts/plugin.js';
import { builtIn } from '../built-in.js';
import { documentName, passagePart, tokenLimit } from './parts.js';

interface Limits {
  titleTokens: number;
  passageTokens: number;
}

const titleTokens = tokenLimit("the document's title", 12);
const passageTokens = tokenLimit("the passage's title", 6);

export function tcId(): Plugin<Limits> {
  return builtIn<Limits>({
    name: 'tc-id',
    kind: 'identifier',
    outputVersion: 1,
    description: "The document's title, then the passage's.",
    options: { titleTokens, passageTokens },
    apply(hooks, limits) {
      hooks.identifier.tap('tc-id', ({ document }) => {
        const title = { text: documentName(document), maxTokens: limits.titleTokens, namesDocument: true };
        return document.passages.map((passage) => [[title, passagePart(passage, limits.passageTokens)]]);
      });
    },
  });
}

export function tcIdReversed(): Plugin<Limits> {
  return builtIn<Limits>({
    name: 'tc-id-reversed',
    kind: 'identifier',
    outputVersion: 1,
    description: "The passage's title, then the document's.",
    options: { titleTokens, passageTokens },
    apply(hooks, limits) {
      hooks.identifier.tap('tc-id-reversed', ({ document }) => {
        const title = { text: documentName(document), maxTokens: limits.titleTokens };
        return document.passages.map((passage) => [[passagePart(passage, limits.passageTokens), title]]);
      });
    },
  });
}

export function ptId(): Plugin<Pick<Limits, 'passageTokens'>> {
  return builtIn<Pick<Limits, 'passageTokens'>>({
    name: 'pt-id',
    kind: 'identifier',
    outputVersion: 1,
    description: "The passage's title alone.",
    options: { passageTokens: { ...passageTokens, default: 12 } },
    apply(hooks, limits) {
      hooks.identifier.tap('pt-id', ({ document }) =>
        document.passages.map((passage) => [[passagePart(passage, limits.passageTokens)]]),
      );
    },
  });
}

export function singleId(): Plugin<Pick<Limits, 'titleTokens'>> {
  return builtIn<Pick<Limits, 'titleTokens'>>({
    name: 'single-id',
    kind: 'identifier',
    outputVersion: 1,
    description: "One identifier for all of a document's passages: its title.",
    options: { titleTokens },
    apply(hooks, limits) {
      hooks.identifier.tap('single-id', ({ document }) => {
        const title = { text: documentName(document), maxTokens: limits.titleTokens, namesDocument: true };
        return document.passages.map(() => [[title]]);
      });
    },
  });
}
