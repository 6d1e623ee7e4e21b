/** Token sequences with their shared prefixes held once. A step is a place in it; the first ones are its roots. */
export class PrefixTree {
  readonly tokens: number[];
  readonly parents: number[];
  /** The root that each step descends from. */
  readonly roots: number[];
  private readonly children = new Map<number, number>();

  constructor(startToken: number, roots = 1) {
    this.roots = [...Array(roots).keys()];
    this.tokens = this.roots.map(() => startToken);
    this.parents = this.roots.map(() => -1);
  }

  get size(): number {
    return this.tokens.length;
  }

  /** The step reached by feeding `tokens` after `step`. A parent always comes before its children. */
  extend(step: number, tokens: readonly number[]): number {
    return tokens.reduce((parent, token) => {
      const key = parent * 2 ** 24 + token;
      if (!this.children.has(key)) {
        this.children.set(key, this.size);
        this.tokens.push(token);
        this.parents.push(parent);
        this.roots.push(this.roots[parent]);
      }
      return this.children.get(key)!;
    }, step);
  }
}
