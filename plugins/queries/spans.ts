import type { OptionSpec, Plugin } from '../../core/contracts/plugin.js';
import type { QuerySampleRequest } from '../../core/contracts/stages.js';
import { builtIn } from '../built-in.js';
import { headingOf } from '../text/passages.js';
import { sentenceSpans } from '../text/sentences.js';
import { firstWords, joinWords, splitWords } from '../text/words.js';

interface SpanOptions {
  minWords: number;
  maxWords: number;
  dropRate: number;
  titleRate: number;
  headingRate: number;
}

const TITLE_WORDS = 6;
const TITLE_DROP_RATE = 0.25;
const HAS_CONTENT = /[\p{L}\p{N}]/u;
const HEADING_MARK = /^\s*#+\s/;

function sampleSpan({ document, passage, random, turn }: QuerySampleRequest, options: SpanOptions): string {
  const source = document.passages[passage];
  const below = (limit: number): number => Math.floor(random() * limit);
  const sentences = Array.from(sentenceSpans(source.text), (span) => source.text.slice(...span)).filter(
    (text) => HAS_CONTENT.test(text),
  );
  const sentence =
    sentences[turn % sentences.length] ?? (document.title.trim() || source.text.trim() || document.id);
  const words = splitWords(sentence.replace(HEADING_MARK, ''));
  const length = options.minWords + below(options.maxWords - options.minWords + 1);
  const start = below(Math.max(0, words.length - length) + 1);
  const span = words.slice(start, start + length);
  const query = span.filter(() => random() >= options.dropRate);

  const insert = (title: string, rate: number): void => {
    if (random() >= rate) return;
    const kept = firstWords(title, TITLE_WORDS).filter(() => random() >= TITLE_DROP_RATE);
    query.splice(below(query.length + 1), 0, ...kept);
  };
  insert(document.title, options.titleRate);
  insert(headingOf(source), options.headingRate);
  return joinWords(query.length > 0 ? query : span);
}

export function spans(): Plugin<SpanOptions> {
  const rate = (description: string, value: number): OptionSpec<number> => ({
    description,
    default: value,
    min: 0,
    max: 1,
  });
  return builtIn<SpanOptions>({
    name: 'spans',
    kind: 'generator',
    outputVersion: 1,
    description: 'Draws a few words of each sentence in turn, afresh for every example. Needs no model.',
    options: {
      minWords: { description: 'The shortest span.', default: 5, integer: true, min: 1 },
      maxWords: { description: 'The longest span.', default: 11, integer: true, min: 1 },
      dropRate: rate('The share of its words that are dropped.', 0.15),
      titleRate: rate("How often words of the document's title are mixed in.", 0.45),
      headingRate: rate("How often words of the passage's heading are mixed in.", 0.2),
    },
    apply(hooks, options, context) {
      if (options.minWords > options.maxWords) {
        throw context.inputError('Span queries need "minWords" at most "maxWords". Change one of them.');
      }
      hooks.querySample.tap('spans', (request) => sampleSpan(request, options));
    },
  });
}
