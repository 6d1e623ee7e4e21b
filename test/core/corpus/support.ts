import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import JSZip from 'jszip';
import { readSource } from '../../../core/corpus/sources.js';

export const SHARED = fileURLToPath(new URL('../../../../shared', import.meta.url));
export const describeWithShared = existsSync(join(SHARED, 'formats')) ? describe : describe.skip;

const scratch = mkdtempSync(join(tmpdir(), 'pdmr-corpus-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export function folderOf(files) {
  const folder = mkdtempSync(join(scratch, 'case-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export const fileOf = (name, content) => join(folderOf({ [name]: content }), name);
export const jsonl = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

export async function read(path, { name = 'src', exclude = [], fields = {}, ...options } = {}) {
  const items = [];
  for await (const item of readSource({ name, path, exclude, fields }, options)) items.push(item);
  const documents = items.filter(({ kind }) => kind === 'document').map(({ document }) => document);
  const skips = items.filter(({ kind }) => kind === 'skipped').map(({ file, reason }) => [file, reason]);
  return { items, documents, ids: documents.map(({ id }) => id), skipped: Object.fromEntries(skips) };
}

export async function expectRefusal(promise, code, pattern) {
  const error = await promise.then(
    () => expect.fail('it was accepted'),
    (thrown) => thrown,
  );
  expect(error.code, error.stack).to.equal(code);
  expect(error.message).to.match(pattern).and.not.include('\n');
}

/** A one-page PDF. `isEncrypted` gives it a security handler that the empty password does not open. */
export function pdfOf(lines, { title = '', isEncrypted = false } = {}) {
  const content = `BT /F1 12 Tf 14 TL 72 720 Td ${lines.map((line) => `(${line}) Tj T*`).join(' ')} ET`;
  const key = `<${'ab'.repeat(32)}>`;
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    '<< /Type /Pages /Kids [3 0 R] /Count 1 >>',
    '<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>',
    `<< /Length ${content.length} >>\nstream\n${content}\nendstream`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
    `<< /Title (${title}) >>`,
    `<< /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >>`,
  ];
  let pdf = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(pdf.length).padStart(10, '0')} 00000 n \n`;
    pdf += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const encryption = isEncrypted ? `/Encrypt 7 0 R /ID [${key} ${key}]` : '';
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R /Info 6 0 R ${encryption} >>`;
  return `${pdf}${table}${trailer}\nstartxref\n${pdf.length}\n%%EOF\n`;
}

export function docxOf(paragraphs) {
  const body = paragraphs.map(
    ([style, text]) => `<w:p><w:pPr><w:pStyle w:val="${style}"/></w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`,
  );
  const namespace = 'http://schemas.openxmlformats.org/wordprocessingml/2006/main';
  return new JSZip()
    .file(
      'word/document.xml',
      `<w:document xmlns:w="${namespace}"><w:body>${body.join('')}</w:body></w:document>`,
    )
    .generateAsync({ type: 'nodebuffer' });
}
