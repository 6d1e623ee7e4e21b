import { Flags } from '@oclif/core';
import { PdmrError } from '../../index.js';
import { BaseCommand } from '../base-command.js';
import { interruptSignal } from '../interrupt.js';
import { configFlag, deviceFlags } from '../options/flags.js';
import { count } from '../output/format.js';

export class Export extends BaseCommand {
  static override summary = 'Write a copy of the index, or its training examples, identifiers or model.';
  static override description =
    'A snapshot is consistent, includes the models, and answers queries offline from a read-only folder. The other exports are for training elsewhere, and work before any training too.';
  static override examples = [
    '<%= config.bin %> export --snapshot ./release',
    '<%= config.bin %> export --model ./start --examples examples.jsonl --identifiers identifiers.jsonl',
  ];
  static override flags = {
    snapshot: Flags.string({
      exclusive: ['examples', 'identifiers', 'model'],
      helpValue: 'DIR',
      summary: 'Write a copy that can be searched.',
    }),
    examples: Flags.string({
      helpValue: 'FILE',
      summary: 'Write one epoch of queries and their weighted targets as JSONL.',
    }),
    steps: Flags.integer({
      dependsOn: ['examples'],
      min: 1,
      helpValue: 'N',
      summary: 'Write this many batches of examples instead.',
    }),
    seed: Flags.integer({
      dependsOn: ['examples'],
      min: 0,
      helpValue: 'N',
      summary: 'Chooses the examples and their order.',
    }),
    identifiers: Flags.string({
      helpValue: 'FILE',
      summary: "Write every identifier's document and tokens as JSONL.",
    }),
    model: Flags.string({
      helpValue: 'DIR',
      summary: 'Write a whole-vocabulary model in Hugging Face layout.',
    }),
    ...configFlag,
    ...deviceFlags,
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(Export);
    const { snapshot, examples, identifiers, model, steps, seed } = flags;
    if (snapshot !== undefined) {
      await this.withEngine(flags, (engine) => engine.snapshot(snapshot));
      return this.output({ snapshot }, `Wrote ${snapshot}. Pass it to --index to search it.`);
    }
    if ((examples ?? identifiers ?? model) === undefined) {
      throw new PdmrError(
        'BAD_USAGE',
        'There is nothing to export. Add --snapshot, --examples, --identifiers or --model.',
      );
    }
    const options = { examples, identifiers, model, steps, seed, signal: interruptSignal() };
    const result = await this.withEngine(flags, (engine) => engine.export(options));
    const lines = [
      result.model &&
        `Wrote the ${result.model.trained ? 'trained model' : 'untrained backbone'} to ${model}.`,
      result.identifiers && `Wrote ${count(result.identifiers, 'identifier')} to ${identifiers}.`,
      result.examples && `Wrote ${count(result.examples, 'example')} to ${examples}.`,
    ];
    this.output(
      result,
      lines.filter((line) => typeof line === 'string'),
    );
  }
}
