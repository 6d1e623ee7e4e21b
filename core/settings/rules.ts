import type { Settings } from '../contracts/settings.js';
import { badConfig, valueProblem, type ValueRule } from './options.js';

export type SettingRule = ValueRule & { nullable?: boolean };
export type Section = 'model' | 'training' | 'search';

const flag: SettingRule = { default: false };
const share: SettingRule = { default: 0, min: 0, max: 1 };
const notNegative: SettingRule = { default: 0, min: 0 };
const positive: SettingRule = { default: 0, problem: (n) => (Number(n) > 0 ? undefined : 'must be above 0') };
const whole = (min: number, max?: number): SettingRule => ({ default: 0, integer: true, min, max });
const oneOf = (...choices: string[]): SettingRule => ({ default: '', choices });

export const NAME: SettingRule = {
  default: '',
  problem: (name) => (String(name).trim() ? undefined : 'must not be empty'),
};

export const SECTION_RULES: { [Name in Section]: Record<keyof Settings[Name], SettingRule> } = {
  model: {
    softmax: oneOf('children', 'vocabulary'),
    branchTokensOnly: flag,
    edgeVectors: flag,
    termWeights: flag,
    adapterRank: whole(0, 1024),
    precision: oneOf('int8', 'float32'),
    lowerCaseQueries: flag,
    maxQueryTokens: whole(2, 512),
  },
  training: {
    optimizer: oneOf('adam', 'adafactor'),
    learningRate: positive,
    embeddingLearningRate: { ...notNegative, nullable: true },
    edgeLearningRate: notNegative,
    edgeStart: notNegative,
    sampledChildren: whole(1),
    batchSize: whole(1, 65_536),
    microBatchTokens: whole(2, 1_048_576),
    warmupShare: share,
    weightDecay: share,
    clipNorm: positive,
    labelSmoothing: share,
    labelShare: share,
    labelRepeats: whole(1, 10_000),
    epochs: { ...positive, nullable: true },
  },
  search: { aggregate: oneOf('max', 'sum'), modelWeight: notNegative, reranker: NAME },
};

export function checkSetting(path: string, rule: SettingRule, value: unknown): void {
  const problem = value === null && rule.nullable ? undefined : valueProblem(rule, value);
  if (problem) throw badConfig(`Setting "${path}" ${problem}${rule.nullable ? ', or null' : ''}.`);
}

export function checkConsistency({ model, training, guides }: Settings): void {
  for (const key of ['branchTokensOnly', 'edgeVectors'] as const) {
    if (model[key] && model.softmax !== 'children') {
      throw badConfig(`Setting "model.${key}" needs "model.softmax" to be children. Change one of them.`);
    }
  }
  if (training.microBatchTokens < model.maxQueryTokens) {
    throw badConfig('Setting "training.microBatchTokens" must be at least "model.maxQueryTokens".');
  }
  const repeated = guides.find(({ name }, i) => guides.findIndex((other) => other.name === name) < i);
  if (repeated) throw badConfig(`Setting "guides" names "${repeated.name}" twice. List it once.`);
}
