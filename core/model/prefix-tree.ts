/** Token sequences with their shared prefixes held once. A step is a place in it; step 0 is the start token. */
export class PrefixTree {
  readonly tokens: number[];
  readonly parents = [-1];
  private readonly children = new Map<number, number>();

  constructor(startToken: number) {
    this.tokens = [startToken];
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
      }
      return this.children.get(key)!;
    }, step);
  }
}
