import { createRequire } from 'node:module';
import type { Tokenizer as NativeTokenizer } from 'tokenizers';
import { messageOf, PdmrError } from '../errors.js';

/** No real token is this long, so cutting text here first loses nothing and bounds the work. */
const CHARACTERS_PER_TOKEN = 32;

const CONTROL_TOKENS = ['<pad>', '</s>', '[PAD]', '[CLS]', '[SEP]', '[MASK]'];

/** A model's `tokenizer.json`. Text stays text: `</s>` in it never becomes the token of that name. */
export class Tokenizer {
  private readonly native: NativeTokenizer;
  private readonly reserved: Set<number>;
  private readonly unknown: number;
  /** T5's `<extra_id_N>` tokens, which no text produces. */
  readonly sentinels: number[] = [];

  constructor(json: string) {
    const native = createRequire(import.meta.url)('tokenizers') as typeof import('tokenizers');
    try {
      this.native = native.Tokenizer.fromString(json);
    } catch (cause) {
      throw new PdmrError(
        'UNSUPPORTED_MODEL',
        `Cannot read the model's tokenizer.json: ${messageOf(cause)}.`,
        { cause },
      );
    }
    this.native.disablePadding();
    this.native.disableTruncation();
    for (let id; (id = this.native.tokenToId(`<extra_id_${this.sentinels.length}>`)) !== null;)
      this.sentinels.push(id);
    this.unknown = this.native.tokenToId('<unk>') ?? this.idOf('[UNK]');
    this.reserved = new Set([
      ...this.sentinels,
      ...CONTROL_TOKENS.flatMap((token) => this.native.tokenToId(token) ?? []),
    ]);
  }

  idOf(token: string): number {
    const id = this.native.tokenToId(token);
    if (id === null)
      throw new PdmrError(
        'UNSUPPORTED_MODEL',
        `The model's tokenizer has no ${token} token. Use another model.`,
      );
    return id;
  }

  isReserved(token: number): boolean {
    return this.reserved.has(token);
  }

  /** At most `maxTokens` for each text, with no start or end token. */
  async encode(texts: readonly string[], maxTokens: number): Promise<number[][]> {
    const cut = texts.map((text) => text.slice(0, maxTokens * CHARACTERS_PER_TOKEN));
    const encodings = await this.native.encodeBatch(cut, { addSpecialTokens: false });
    return encodings.map((encoding) =>
      encoding
        .getIds()
        .slice(0, maxTokens)
        .map((id) => (this.reserved.has(id) ? this.unknown : id)),
    );
  }

  decode(tokens: readonly number[]): Promise<string> {
    return this.native.decode([...tokens], true);
  }

  /** A token as text, with its leading space if it starts a word. */
  spell(token: number): string {
    return (this.native.idToToken(token) ?? '').replace('▁', ' ');
  }
}
