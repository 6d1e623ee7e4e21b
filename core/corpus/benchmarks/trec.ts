import { LIMITS } from '../../limits.js';
import { checkLength } from '../normalise-document.js';
import { badInput } from '../problems.js';
import type { DocumentDraft } from '../records/documents.js';
import { readHead, readLines } from '../text.js';

const TITLE_TAGS = ['headline', 'title', 'hl', 'head', 'ttl'];
const TEXT_TAGS = ['lp', 'leadpara', 'text'];

interface Block {
  markup: string;
  line: number;
}

/** Each `<name>...</name>` of a file in TREC's loose SGML. */
async function* readBlocks(path: string, name: string): AsyncGenerator<Block> {
  const boundary = new RegExp(`(</${name}>|<${name}(?:\\s[^<>]*)?>)`, 'i');
  const unclosed = (line: number): Error =>
    badInput(`${path}:${line}`, `this <${name}> is never closed. Close it.`);
  let block: Block | undefined;
  for await (const { text, line } of readLines(path)) {
    for (const [index, part] of `${text}\n`.split(boundary).entries()) {
      const isBoundary = index % 2 === 1;
      if (isBoundary && part[1] !== '/') {
        if (block) throw unclosed(block.line);
        block = { markup: part, line };
      } else if (block && isBoundary) {
        yield block;
        block = undefined;
      } else if (block) {
        block.markup += part;
        checkLength(block.markup.length, LIMITS.documentCharacters, 'document', `${path}:${block.line}`);
      }
    }
  }
  if (block) throw unclosed(block.line);
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** The text from a tag to the next one, since topics leave their fields open. */
function openField(markup: string, name: string): string {
  return oneLine(new RegExp(`<${name}>([^<]*)`, 'i').exec(markup)?.[1] ?? '');
}

function closedFields(markup: string, names: string[]): string[] {
  return names.flatMap((name) =>
    markup
      .split(new RegExp(`<${name}>`, 'i'))
      .slice(1)
      .map((rest) => rest.split(new RegExp(`</${name}>`, 'i'), 1)[0])
      .flatMap((field) => field.split(/<\/?p>/i))
      .map((paragraph) => oneLine(paragraph.replace(/<[/!a-z][^<>]*>/gi, ' ')))
      .filter(Boolean),
  );
}

/** Qrels write topic 051 as 51. */
export function topicNumber(id: string): string {
  return id.replace(/^0+(?=\d+$)/, '');
}

export async function isTrecTopics(path: string): Promise<boolean> {
  return /<top>\s*</i.test((await readHead(path)).text);
}

export async function* readTrecTopics(
  path: string,
): AsyncGenerator<{ id: string; text: string; origin: string }> {
  for await (const { markup, line } of readBlocks(path, 'top')) {
    const origin = `${path}:${line}`;
    const id = topicNumber(openField(markup, 'num').replace(/^Number: ?/i, ''));
    if (!id) throw badInput(origin, 'the topic has no <num>. Add one.');
    const title = openField(markup, 'title').replace(/^Topic: ?/i, '');
    yield { id, text: title || openField(markup, 'desc').replace(/^Description: ?/i, ''), origin };
  }
}

export async function isTrecDocuments(path: string): Promise<boolean> {
  return /^<DOC(?:>\s*<|\s+id=)/i.test((await readHead(path)).text.trimStart());
}

export async function* readTrecDocuments(path: string): AsyncGenerator<DocumentDraft> {
  for await (const { markup, line } of readBlocks(path, 'DOC')) {
    const id = openField(markup, 'docno') || /^<DOC\s+id=["']([^"']*)/i.exec(markup)?.[1];
    if (!id) throw badInput(`${path}:${line}`, 'the document has no <DOCNO>. Add one.');
    const [title = '', ...subtitles] = closedFields(markup, TITLE_TAGS);
    yield {
      id,
      title,
      text: [...subtitles, ...closedFields(markup, TEXT_TAGS)].join('\n\n'),
      metadata: {},
      line,
    };
  }
}
