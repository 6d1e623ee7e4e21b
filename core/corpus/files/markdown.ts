import MarkdownIt from 'markdown-it';
import { isPlainObject } from '../normalise-document.js';
import { URL_NAMES, type DocumentDraft } from '../records/documents.js';
import { keyFinder, type Fields } from '../records/fields.js';
import { decodeText } from '../text.js';

/** Front matter and a title come early, and parsing a long file for them would be slow. */
const OPENING_CHARACTERS = 100_000;
const FRONT_MATTER = /^\n*(---|\+\+\+)[ \t]*\n((?:[^\n]*\n)*?)(?:\1|\.\.\.)[ \t]*(?:\n+|$)/;

const markdown = new MarkdownIt({ html: true });

async function parseFrontMatter(fence: string, text: string): Promise<unknown> {
  if (fence === '+++') {
    const { parse } = await import('smol-toml');
    try {
      return parse(text, { integersAsBigInt: true });
    } catch {
      return undefined;
    }
  }
  const { parseDocument } = await import('yaml');
  const parsed = parseDocument(text, {
    intAsBigInt: true,
    uniqueKeys: false,
    resolveKnownTags: false,
    logLevel: 'silent',
  });
  try {
    return parsed.errors.length > 0 ? undefined : text.trim() ? parsed.toJS() : {};
  } catch {
    return undefined;
  }
}

/** A block that is no map of fields is prose between two rules, and stays in the text. */
export async function readPlainText(path: string, bytes: Buffer): Promise<DocumentDraft> {
  const text = decodeText(path, bytes);
  const match = FRONT_MATTER.exec(text.slice(0, OPENING_CHARACTERS));
  const fields = match && (await parseFrontMatter(match[1], match[2]));
  if (!match || !isPlainObject(fields)) return { title: '', text, metadata: {} };
  const find = keyFinder(fields);
  const title = fields[find(['title']) ?? 'title'];
  const url = fields[find(URL_NAMES) ?? 'url'];
  const metadata: Fields = { ...fields, ...(typeof url === 'string' ? { url } : {}) };
  const isScalar = ['string', 'number', 'bigint'].includes(typeof title);
  return { title: isScalar ? String(title).trim() : '', text: text.slice(match[0].length), metadata };
}

function firstHeading(text: string): string {
  const tokens = markdown.parse(text.slice(0, OPENING_CHARACTERS), {});
  const index = tokens.findIndex((token) => token.type === 'heading_open');
  const parts = index < 0 ? [] : (tokens[index + 1].children ?? []);
  return parts
    .map(({ type, content }) =>
      type === 'softbreak' ? ' ' : type === 'text' || type === 'code_inline' ? content : '',
    )
    .join('')
    .trim();
}

export async function readMarkdown(path: string, bytes: Buffer): Promise<DocumentDraft> {
  const draft = await readPlainText(path, bytes);
  return { ...draft, title: draft.title || firstHeading(draft.text) };
}
