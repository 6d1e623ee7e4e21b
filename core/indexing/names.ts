/// <reference lib="es2024.string" />
import type { Transaction } from '../../storage/index.js';
import type { Identifier, IdentifierPart } from '../contracts/stages.js';
import { getOrAdd } from '../maps.js';
import { hashOf } from './hash.js';
import { type Claim, NAMES } from './records.js';

const SEPARATOR = ' › ';
const SECOND = 2;

function extended(name: string, part: IdentifierPart): string {
  const text = 'text' in part ? part.text.toWellFormed() : part.tokens.join(' ');
  return name && text ? name + SEPARATOR + text : name || text;
}

function numbered(name: string, copy: number): string {
  return copy === 1 ? name : `${name}${name && ' '}#${copy}`;
}

export function releaseNames(tx: Transaction, claims: Iterable<Claim>): void {
  for (const [, , granted] of claims) {
    const [, nextCopy] = tx.require(NAMES, granted);
    // The counter outlives its name, or the next copy would have to try every number.
    if (nextCopy > SECOND) tx.put(NAMES, granted, [null, nextCopy]);
    else tx.delete(NAMES, granted);
  }
}

export function restoreNames(tx: Transaction, owner: number, claims: readonly Claim[]): void {
  for (const [wanted, copy, granted] of claims) {
    tx.put(NAMES, granted, [owner, tx.get(NAMES, granted)?.[1] ?? SECOND]);
    const [firstOwner, nextCopy] = tx.get(NAMES, wanted) ?? [null, SECOND];
    if (copy >= nextCopy) tx.put(NAMES, wanted, [firstOwner, copy + 1]);
  }
}

/** Gives one document's identifiers printable names that no other has, reusing those that it held before. */
export class Namer {
  private readonly claims: Claim[] = [];
  /** Earlier claims not yet reused, the first last. */
  private readonly held = new Map<string, Claim[]>();
  private readonly shared = new Map<string, string>();

  constructor(
    private readonly tx: Transaction,
    private readonly owner: number,
    /** Keeps apart the names of two identifier schemes while one replaces the other. */
    private readonly scheme: string,
    earlier: readonly Claim[],
  ) {
    for (const claim of earlier.toReversed()) getOrAdd(this.held, claim[0], () => []).push(claim);
  }

  name(identifier: Identifier): string {
    return identifier.reduce((before, part, i) => {
      const name = extended(before, part);
      if (part.namesDocument) return getOrAdd(this.shared, name, () => this.claim(name));
      return i === identifier.length - 1 ? this.claim(name) : name;
    }, '');
  }

  /** Gives up the earlier names that were not needed again. */
  finish(): Claim[] {
    for (const unused of this.held.values()) releaseNames(this.tx, unused);
    return this.claims;
  }

  private claim(name: string): string {
    const wanted = hashOf(this.scheme, name);
    const claim = this.held.get(wanted)?.pop() ?? this.claimNew(name, wanted);
    this.claims.push(claim);
    return numbered(name, claim[1]);
  }

  private claimNew(name: string, wanted: string): Claim {
    if (this.take(wanted)) return [wanted, 1, wanted];
    const [firstOwner, nextCopy] = this.tx.require(NAMES, wanted);
    // It goes round again only where a title itself ends in such a number.
    for (let copy = nextCopy; ; copy++) {
      const granted = hashOf(this.scheme, numbered(name, copy));
      if (!this.take(granted)) continue;
      this.tx.put(NAMES, wanted, [firstOwner, copy + 1]);
      return [wanted, copy, granted];
    }
  }

  private take(key: string): boolean {
    const [owner, nextCopy] = this.tx.get(NAMES, key) ?? [null, SECOND];
    if (owner === null) this.tx.put(NAMES, key, [this.owner, nextCopy]);
    return owner === null;
  }
}
