const BLOCKS = new Set(
  `address article aside blockquote body caption dd details div dl dt fieldset figcaption figure footer form
  h1 h2 h3 h4 h5 h6 header hr legend li main ol p pre section summary table tr ul`.split(/\s+/),
);
const CELLS = new Set(['td', 'th']);

/** Keeps a line that merely starts with `#` or a fence from being read as Markdown structure. */
export function escapeStructure(text: string): string {
  return text.replace(/^( {0,3})(#{1,6}(?!\S)|```|~~~)/gm, '$1\\$2');
}

function fenced(code: string): string {
  const longestRun = (code.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}\n${code}\n${fence}`;
}

/** Turns HTML's tags and text into paragraphs, with headings as `#` lines. */
export class OutlineWriter {
  firstHeading = '';
  private readonly blocks: string[] = [];
  private pending = '';
  /** The heading or `pre` that is open. Tags inside it do not end it. */
  private enclosing = '';

  open(tag: string): void {
    const isHeading = /^h[1-6]$/.test(tag);
    if (tag === 'br') this.pending += '\n';
    else if (isHeading || (!this.enclosing && tag === 'pre')) {
      this.flush();
      this.enclosing = tag;
    } else this.separate(tag);
  }

  close(tag: string): void {
    if (tag === this.enclosing) this.flush();
    else this.separate(tag);
  }

  text(text: string): void {
    this.pending += text;
  }

  finish(): string {
    this.flush();
    return this.blocks.join('\n\n');
  }

  private separate(tag: string): void {
    if (BLOCKS.has(tag) && !this.enclosing) this.flush();
    else if (BLOCKS.has(tag) || CELLS.has(tag)) this.pending += '\n';
  }

  private flush(): void {
    const { pending, enclosing } = this;
    this.pending = this.enclosing = '';
    const line = pending.replace(/\s+/g, ' ').trim();
    if (!line) return;
    if (enclosing === 'pre') this.blocks.push(fenced(pending.replace(/^\n+/, '').trimEnd()));
    else if (enclosing) {
      this.firstHeading ||= line;
      this.blocks.push(`${'#'.repeat(Number(enclosing[1]))} ${line}`);
    } else this.blocks.push(escapeStructure(line));
  }
}
