import { Args, Flags } from '@oclif/core';
import { LIMITS, PdmrError, readQueries, type SearchResult } from '../../index.js';
import { BaseCommand } from '../base-command.js';
import { configFlag, deviceFlags, RANKINGS, REPEATABLE } from '../options/flags.js';
import { parseFilter } from '../options/parse.js';
import { hitLines, trecLines } from '../output/results.js';
import { print, say } from '../output/terminal.js';

export class Query extends BaseCommand {
  static override summary = 'Search the index.';
  static override examples = [
    '<%= config.bin %> query "I moved, how do I update my license?"',
    '<%= config.bin %> query "rotate a key" -k 3 --filter "path=ops/**" --explain',
    '<%= config.bin %> query --queries topics.tsv -k 100 --format trec > run.txt',
  ];
  static override strict = false;
  static override args = { text: Args.string({ ignoreStdin: true, description: 'The query.' }) };
  static override flags = {
    k: Flags.integer({
      char: 'k',
      default: 10,
      helpValue: 'N',
      summary: `How many documents to return, at most ${LIMITS.k}.`,
    }),
    filter: Flags.string({
      ...REPEATABLE,
      helpValue: 'KEY=VALUE',
      summary: 'Keep documents whose metadata matches one value of every key. path and id take globs.',
    }),
    ranking: Flags.option({ options: RANKINGS, summary: 'Rank by the model, the guides or both.' })(),
    decoding: Flags.string({
      helpValue: 'NAME',
      summary: "A decoding plugin to use in place of the index's.",
    }),
    rerank: Flags.boolean({ summary: 'Reorder the first results with a cross-encoder.' }),
    explain: Flags.boolean({ summary: 'Show what makes up each score.' }),
    queries: Flags.string({
      helpValue: 'FILE',
      summary: 'Answer every query of a JSONL, TSV or TREC topics file.',
    }),
    format: Flags.option({ options: ['text', 'trec'] as const, summary: 'trec prints a TREC run.' })(),
    ...configFlag,
    ...deviceFlags,
  };

  async run(): Promise<void> {
    const { raw, flags } = await this.parse(Query);
    // oclif's `argv` moves a repeated word next to its first use.
    const words = raw.filter((token) => token.type === 'arg').map((token) => token.input);
    if (words.length > 0 === (flags.queries !== undefined)) {
      throw new PdmrError('BAD_USAGE', 'Give either the text of a query or --queries FILE.');
    }
    const trec = flags.format === 'trec';
    if (trec && flags.json) throw new PdmrError('BAD_USAGE', 'Give either --format trec or --json.');
    const { k, ranking, decoding, rerank, explain } = flags;
    const options = {
      k,
      ranking,
      decoding,
      rerank,
      explain,
      filter: flags.filter && parseFilter(flags.filter),
    };

    if (flags.queries === undefined) {
      const result = await this.withEngine(flags, (engine) => engine.search(words.join(' '), options));
      const caveat = caveatOf(result);
      if (caveat && !flags.json) say(caveat);
      return this.output(result, trec ? trecLines('1', result.results) : hitLines(result.results));
    }

    const queries = await readQueries(flags.queries);
    const texts = queries.map((query) => query.text);
    const results = await this.withEngine(flags, (engine) => engine.searchMany(texts, options));
    const answers = queries.map(({ id, text }, i) => ({ id, query: text, ...results[i] }));
    if (flags.json) return this.output({ queries: answers }, []);
    for (const answer of answers) {
      const { id, query, results: hits } = answer;
      print(trec ? trecLines(id, hits) : [`Query ${id}: ${query}`, caveatOf(answer), ...hitLines(hits), '']);
    }
  }
}

function caveatOf({ results, weak }: SearchResult): string {
  if (results.length === 0) return 'No document matches.';
  return weak ? 'Nothing matches well. These are the closest documents.' : '';
}
