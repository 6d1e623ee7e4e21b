import sniffEncoding from 'html-encoding-sniffer';
import { Parser } from 'htmlparser2';
import { UnusableFile } from '../problems.js';
import type { DocumentDraft } from '../records/documents.js';
import { decodeText } from '../text.js';
import { OutlineWriter } from './outline.js';

const NEVER_CONTENT = new Set([
  'script',
  'style',
  'nav',
  'noscript',
  'template',
  'svg',
  'iframe',
  'select',
  'title',
]);
const FURNITURE_ROLES = new Set(['navigation', 'banner', 'contentinfo', 'search', 'menu', 'menubar']);
/** The parser's time per tag grows with the depth. */
const MAX_DEPTH = 5000;

function isFurniture(tag: string, attributes: Record<string, string>): boolean {
  return (
    NEVER_CONTENT.has(tag) ||
    FURNITURE_ROLES.has(attributes.role) ||
    ('hidden' in attributes && attributes.hidden !== 'until-found') ||
    attributes['aria-hidden'] === 'true' ||
    (tag === 'a' && /\b(?:headerlink|header-anchor|hash-link)\b/.test(attributes.class ?? ''))
  );
}

export function htmlToDraft(path: string, html: string): DocumentDraft {
  const page = new OutlineWriter();
  const main = new OutlineWriter();
  const metadata: Record<string, string> = {};
  let title = '';
  // Each open element: whether it is left out, lies in <main>, lies in an article, or is the page's title.
  const stack = [{ isHidden: false, inMain: false, inArticle: false, isTitle: false }];
  const writers = (): OutlineWriter[] => {
    const { isHidden, inMain } = stack[stack.length - 1];
    return isHidden ? [] : inMain ? [page, main] : [page];
  };
  new Parser({
    onopentag(tag, attributes) {
      if (stack.length > MAX_DEPTH)
        throw new UnusableFile(path, `its tags nest over ${MAX_DEPTH} deep; close them`);
      const parent = stack[stack.length - 1];
      const isPageFooter = tag === 'footer' && !parent.inArticle;
      stack.push({
        isHidden: parent.isHidden || isPageFooter || isFurniture(tag, attributes),
        inMain: parent.inMain || tag === 'main' || attributes.role === 'main',
        inArticle: parent.inArticle || ['article', 'section', 'blockquote'].includes(tag),
        isTitle: tag === 'title' && !parent.isHidden && !title,
      });
      if (tag === 'link' && attributes.rel?.toLowerCase() === 'canonical' && attributes.href) {
        metadata.url = attributes.href;
      }
      for (const writer of writers()) writer.open(tag);
    },
    ontext(text) {
      if (stack[stack.length - 1].isTitle) title += text;
      for (const writer of writers()) writer.text(text);
    },
    onclosetag(tag) {
      for (const writer of writers()) writer.close(tag);
      if (stack.length > 1) stack.pop();
    },
  }).end(html);
  const [mainText, pageText] = [main.finish(), page.finish()];
  title = title.replace(/\s+/g, ' ').trim() || main.firstHeading || page.firstHeading;
  return { title, text: mainText || pageText, metadata };
}

export function readHtml(path: string, bytes: Buffer): DocumentDraft {
  return htmlToDraft(path, decodeText(path, bytes, sniffEncoding(bytes, { defaultEncoding: 'UTF-8' })));
}
