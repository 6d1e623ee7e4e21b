import mammoth from 'mammoth';
import { UnusableFile } from '../problems.js';
import type { DocumentDraft } from '../records/documents.js';
import { htmlToDraft } from './html.js';

export async function readDocx(path: string, buffer: Buffer): Promise<DocumentDraft> {
  const { value } = await mammoth
    .convertToHtml(
      { buffer },
      {
        styleMap: ["p[style-name='Title'] => h1:fresh"],
        convertImage: mammoth.images.imgElement(() => Promise.resolve({ src: '' })),
      },
    )
    .catch(() => {
      throw new UnusableFile(path, 'it is encrypted or not a valid DOCX; save it again with no password');
    });
  return htmlToDraft(path, value);
}
