import { extractText, getDocumentProxy, getMeta } from 'unpdf';
import { UnusableFile } from '../problems.js';
import type { DocumentDraft } from '../records/documents.js';
import { escapeStructure } from './outline.js';

/** What a font with no Unicode map gives: control, private-use and replacement characters. */
const UNMAPPED = /(?!\s)[\p{Cc}\p{Co}\uFFFD]/gu;
const MAX_UNMAPPED_SHARE = 0.2;
/** Titles that a program wrote, not the author. */
const PLACEHOLDER_TITLE = /^untitled\b|^Microsoft \w+ - |\.(?:docx?|dvi|tex|pdf|indd)$/i;

async function extract(path: string, bytes: Buffer): Promise<{ pages: string[]; title: unknown }> {
  let pdf: Awaited<ReturnType<typeof getDocumentProxy>> | undefined;
  try {
    pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
    return { pages: (await extractText(pdf)).text, title: (await getMeta(pdf)).info.Title };
  } catch (error) {
    const isEncrypted = error instanceof Error && error.name === 'PasswordException';
    const reason = isEncrypted
      ? 'the PDF is encrypted; save a copy with no password'
      : 'it is not a valid PDF; export it again';
    throw new UnusableFile(path, reason);
  } finally {
    await pdf?.loadingTask.destroy();
  }
}

export async function readPdf(path: string, bytes: Buffer): Promise<DocumentDraft> {
  const { pages, title } = await extract(path, bytes);
  const extracted = pages.join('\n\n').trim();
  if (!extracted) throw new UnusableFile(path, 'the PDF has no text and may be scanned; run OCR on it');
  const text = extracted.replace(UNMAPPED, '');
  if (text.length < extracted.length * (1 - MAX_UNMAPPED_SHARE)) {
    throw new UnusableFile(path, "the PDF's fonts do not map to characters; run OCR on it");
  }
  const ownTitle = typeof title === 'string' && !PLACEHOLDER_TITLE.test(title.trim()) ? title.trim() : '';
  return { title: ownTitle, text: escapeStructure(text), metadata: {} };
}
