/** The tokens that no text produces. */
export interface PathMarkers {
  separator: number;
  end: number;
  /** The digits that number equal parts. */
  digits: readonly number[];
}

export interface TokenisedPart {
  tokens: readonly number[];
  namesDocument: boolean;
}

/**
 * Joins an identifier's parts into a token path that no other identifier has or extends. Distinct texts can
 * tokenise alike, so this numbers, after tokenisation, each part that names a document and each last part.
 */
export class TokenPaths {
  private readonly taken = new Set<string>();
  private readonly nextNumber = new Map<string, number>();
  /** The numbered form that a document's prefix already has. */
  private readonly owned = new Map<string, number[]>();

  constructor(private readonly markers: PathMarkers) {}

  /** Records a path from an earlier trie. Reserve all of them before the first `create`. */
  reserve(document: number, path: readonly number[]): void {
    const { separator, end, digits } = this.markers;
    path.forEach((token, at) => {
      if (token !== separator && token !== end) return;
      let numberStart = at;
      while (digits.includes(path[numberStart - 1])) numberStart--;
      const numbered = path.slice(0, at + 1);
      this.taken.add(`${numbered}`);
      if (token === separator)
        this.owned.set(`${document} ${[...path.slice(0, numberStart), token]}`, numbered);
    });
  }

  create(document: number, parts: readonly TokenisedPart[]): number[] {
    return parts.reduce((prefix: number[], { tokens, namesDocument }, index) => {
      const stem = [...prefix, ...tokens];
      if (index === parts.length - 1) return this.firstFree(stem, this.markers.end);
      const plain = [...stem, this.markers.separator];
      if (!namesDocument) return plain;
      const key = `${document} ${plain}`;
      if (!this.owned.has(key)) this.owned.set(key, this.firstFree(stem, this.markers.separator));
      return this.owned.get(key)!;
    }, []);
  }

  private firstFree(stem: number[], closer: number): number[] {
    const key = `${stem} ${closer}`;
    for (let number = this.nextNumber.get(key) ?? 0; ; number++) {
      const path = [...stem, ...this.spell(number), closer];
      if (this.taken.has(`${path}`)) continue;
      this.taken.add(`${path}`);
      if (number > 0) this.nextNumber.set(key, number + 1);
      return path;
    }
  }

  /** 0 takes no digit, so the first holder of a name keeps it plain. */
  private spell(number: number): number[] {
    const { digits } = this.markers;
    return number === 0
      ? []
      : [...this.spell(Math.floor(number / digits.length)), digits[number % digits.length]];
  }
}
