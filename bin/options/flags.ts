import { Flags } from '@oclif/core';
import type { Interfaces } from '@oclif/core';

/** A flag that may be given several times, and never swallows the arguments after it. */
export const REPEATABLE = { multiple: true, multipleNonGreedy: true } as const;

export const RANKINGS = ['model', 'guides', 'both'] as const;

export const configFlag = {
  config: Flags.string({
    helpValue: 'FILE',
    summary: 'A JSON or YAML file of settings, and of local plugin modules to load for this command.',
  }),
};

export const deviceFlags = {
  device: Flags.option({
    options: ['auto', 'cpu', 'cuda', 'webgpu', 'tensorflow'] as const,
    summary: 'Where the models run.',
  })(),
  threads: Flags.integer({ min: 1, max: 1024, helpValue: 'N', summary: 'CPU threads to use.' }),
};

const TRAINING = { helpGroup: 'TRAINING' };

export const trainingFlags = {
  budget: Flags.string({
    ...TRAINING,
    helpValue: 'TIME',
    summary: 'How long to train, such as 90s, 5m or 1h30m. By default it follows the amount of new text.',
  }),
  steps: Flags.integer({
    ...TRAINING,
    min: 1,
    helpValue: 'N',
    summary: 'Train for exactly this many steps.',
  }),
  seed: Flags.integer({
    ...TRAINING,
    min: 0,
    helpValue: 'N',
    summary: 'With --steps, makes a run repeat exactly.',
  }),
  labels: Flags.string({
    ...TRAINING,
    ...REPEATABLE,
    helpValue: 'PATH',
    summary: 'A BEIR folder (its train split) or a file of query and document pairs.',
  }),
  'replace-labels': Flags.boolean({ ...TRAINING, summary: 'Forget all earlier labels first.' }),
};

const SETTINGS = { helpGroup: 'SETTINGS', helpValue: 'NAME' };

export const settingsFlags = {
  preset: Flags.string({ ...SETTINGS, summary: 'Start from this set of settings. Other flags override it.' }),
  backbone: Flags.string({ ...SETTINGS, summary: 'The T5 model: a hub id, ID@REVISION or a folder.' }),
  segmentation: Flags.string({ ...SETTINGS, summary: 'The plugin that cuts documents into passages.' }),
  identifier: Flags.string({ ...SETTINGS, summary: 'The plugin that names passages.' }),
  generator: Flags.string({ ...SETTINGS, summary: 'The plugin that writes training queries.' }),
  'query-filter': Flags.string({
    ...SETTINGS,
    summary: 'The plugin that weeds out generated queries, or none.',
  }),
  alignment: Flags.string({ ...SETTINGS, summary: "The plugin that picks a labelled query's passages." }),
  loss: Flags.string({ ...SETTINGS, summary: 'The loss plugin.' }),
  decoding: Flags.string({ ...SETTINGS, summary: 'The decoding plugin that queries use by default.' }),
  guides: Flags.string({ ...SETTINGS, helpValue: 'NAME,...', summary: 'The guide plugins, or none.' }),
  set: Flags.string({
    ...SETTINGS,
    ...REPEATABLE,
    helpValue: 'KEY=VALUE',
    summary:
      'Set STAGE.OPTION, guides.NAME.OPTION, or a setting under model, training or search, as in training.batchSize=32.',
  }),
  'llm-url': Flags.string({
    ...SETTINGS,
    helpValue: 'URL',
    summary: 'The OpenAI-compatible server of the llm plugins.',
  }),
  'llm-model': Flags.string({ ...SETTINGS, summary: 'The model that the llm plugins ask for.' }),
  rebuild: Flags.boolean({
    helpGroup: 'SETTINGS',
    summary: 'Allow a change of settings to discard a trained model or LLM output.',
  }),
};

export type SettingsFlags = Partial<Interfaces.InferredFlags<typeof settingsFlags>>;
export type TrainingFlags = Partial<Interfaces.InferredFlags<typeof trainingFlags>>;
export type EngineFlags = SettingsFlags &
  Partial<Interfaces.InferredFlags<typeof configFlag & typeof deviceFlags>> & { index?: string };
