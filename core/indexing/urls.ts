import type { Metadata } from '../contracts/documents.js';

export function urlOf({ url }: Metadata): string | undefined {
  return typeof url === 'string' && url ? url : undefined;
}

/** Without the scheme, the fragment and a last slash, in which a click log often differs from a corpus. */
function looseForms(url: string): string[] {
  if (!/^https?:/i.test(url) || !URL.canParse(url)) return [];
  const { host, pathname, search } = new URL(url);
  const page = `//${host}${pathname.replace(/\/$/, '')}`;
  return [page + search, page];
}

/** Finds things by URL: exactly, or else by a looser form that only one of them has. */
export class UrlMap<V> {
  private readonly exact = new Map<string, V>();
  private readonly loose = new Map<string, V | null>();

  add(url: string | undefined, value: V): void {
    if (url === undefined || this.exact.has(url)) return;
    this.exact.set(url, value);
    const [form] = looseForms(url);
    if (form) this.loose.set(form, this.loose.has(form) ? null : value);
  }

  find(url: string): V | undefined {
    if (this.exact.has(url)) return this.exact.get(url);
    const form = looseForms(url).find((candidate) => this.loose.has(candidate));
    return form === undefined ? undefined : (this.loose.get(form) ?? undefined);
  }
}
