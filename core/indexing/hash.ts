import { createHash } from 'node:crypto';

const HASH_CHARACTERS = 16;

/** 96 bits of SHA-256. Stored indexes depend on it, so it never changes. */
export function hashOf(...texts: string[]): string {
  const hash = createHash('sha256');
  for (const text of texts) hash.update(`${text.length}:`).update(text);
  return hash.digest('base64url').slice(0, HASH_CHARACTERS);
}
