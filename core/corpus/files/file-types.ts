import { LIMITS } from '../../limits.js';
import type { DocumentDraft } from '../records/documents.js';
import { extensionOf, unzippedName } from '../text.js';

/** A kind of file that is one document. */
export interface FileType {
  maxBytes: number;
  read(path: string, bytes: Buffer): Promise<DocumentDraft>;
}

/** No character takes more than three bytes for each of its UTF-16 units. */
const MAX_TEXT_BYTES = 3 * LIMITS.documentCharacters;
/** These hold images and fonts as well. */
const MAX_CONTAINER_BYTES = 500_000_000;

export const PLAIN_TEXT: FileType = {
  maxBytes: MAX_TEXT_BYTES,
  read: async (path, bytes) => (await import('./markdown.js')).readPlainText(path, bytes),
};
const MARKDOWN: FileType = {
  maxBytes: MAX_TEXT_BYTES,
  read: async (path, bytes) => (await import('./markdown.js')).readMarkdown(path, bytes),
};
const HTML: FileType = {
  maxBytes: MAX_TEXT_BYTES,
  read: async (path, bytes) => (await import('./html.js')).readHtml(path, bytes),
};
const PDF: FileType = {
  maxBytes: MAX_CONTAINER_BYTES,
  read: async (path, bytes) => (await import('./pdf.js')).readPdf(path, bytes),
};
const DOCX: FileType = {
  maxBytes: MAX_CONTAINER_BYTES,
  read: async (path, bytes) => (await import('./docx.js')).readDocx(path, bytes),
};

const EXTENSIONS: [FileType, string[]][] = [
  [MARKDOWN, ['md', 'markdown', 'mdx', 'mdown', 'mkd']],
  [PLAIN_TEXT, ['txt', 'text', 'rst', 'adoc', 'org', 'trec']],
  [HTML, ['html', 'htm', 'xhtml']],
  [PDF, ['pdf']],
  [DOCX, ['docx']],
];

/** Other files with no extension are more often programs or keys than prose. */
const PROSE_NAMES =
  /^(?:README|LICEN[CS]E|COPYING|NOTICE|CHANGELOG|CHANGES|NEWS|INSTALL|AUTHORS|TODO|FAQ|NOTES)$/i;

export function fileTypeOf(path: string): FileType | undefined {
  if (PROSE_NAMES.test(unzippedName(path))) return PLAIN_TEXT;
  const extension = extensionOf(path);
  return EXTENSIONS.find(([, extensions]) => extensions.includes(extension))?.[0];
}
