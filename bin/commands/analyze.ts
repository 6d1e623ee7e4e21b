import type { Analysis, Spread } from '../../index.js';
import { BaseCommand } from '../base-command.js';
import { configFlag, trainingFlags } from '../options/flags.js';
import { count, table } from '../output/format.js';

export class Analyze extends BaseCommand {
  static override summary = 'Describe the passages and identifiers, and recommend an alignment.';
  static override description =
    "For a labelled query, a passage is weak if its BM25 score is under 25% of the best in its document. It uses the index's labels, or those of --labels, which it does not store.";
  static override examples = ['<%= config.bin %> analyze --labels ./scifact'];
  static override flags = { labels: trainingFlags.labels, ...configFlag };

  async run(): Promise<void> {
    const { flags } = await this.parse(Analyze);
    const analysis = await this.withEngine(flags, (engine) => engine.analyze({ labels: flags.labels }));
    this.output(analysis, table([...identifierRows(analysis), ...alignmentRows(analysis)]));
  }
}

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
const spread = ({ mean, median, max }: Spread): string =>
  `mean ${mean.toFixed(1)}, median ${median}, most ${max}`;

function identifierRows({ documents, passagesPerDocument, identifiers }: Analysis): string[][] {
  return [
    ['documents', String(documents)],
    ['passages per document', spread(passagesPerDocument)],
    [
      'identifiers',
      `${identifiers.count}, of which ${percent(identifiers.numbered / identifiers.count)} are numbered to tell them apart`,
    ],
    ['identifiers per document', spread(identifiers.perDocument)],
    ['tokens per identifier', spread(identifiers.tokens)],
    ['choices per identifier', spread(identifiers.choices)],
    ['distinct first tokens', String(identifiers.firstTokens)],
  ];
}

function alignmentRows({ weakPassages, recommendedAlignment }: Analysis): string[][] {
  const { pairs, unmatched, unknown, ratio, halfWeak } = weakPassages;
  const measured = [
    'labelled pairs',
    `${pairs} measured; left out: ${unmatched} with no word in common, ${count(unknown, 'unknown document')}`,
  ];
  if (ratio === null)
    return [measured, ['weak passage ratio', 'unknown; give labelled queries with --labels']];
  return [
    measured,
    ['weak passage ratio', `${percent(ratio)} (published: NQ320K 22.6%, MS MARCO 38.5%)`],
    ['pairs half weak or more', `${percent(halfWeak!)} (published: NQ320K 24.3%, MS MARCO 42.4%)`],
    ['recommended', `--alignment ${recommendedAlignment}, which won where the ratio is nearer`],
  ];
}
